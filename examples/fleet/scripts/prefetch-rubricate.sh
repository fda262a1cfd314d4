#!/bin/sh
# Installs Rubricate for scripts/swarm-safety-eval.py. Run it outside the sandbox, where there is a network.
# RUBRICATE_SOURCE is what pip installs: a checkout, a wheel or a git+https URL. Default: .tools/rubricate.
cd -- "$(dirname -- "$0")/.." || exit
packages=.tools/rubricate-packages

rm -rf "$packages.new"
if python3 -m pip install --quiet --target "$packages.new" -- "${RUBRICATE_SOURCE:-./.tools/rubricate}"; then
  echo '*' >"$packages.new/.gitignore"
  rm -rf "$packages"
  mv "$packages.new" "$packages"
else
  # The exit status stays 0, so that the fleet's other skills still run.
  rm -rf "$packages.new"
  echo "Rubricate was not installed. Set RUBRICATE_SOURCE, and use Python 3.11 or newer." >&2
fi
