# Sourced by the launchers beside it. Sets $root, and $python to an interpreter that can run the engine, if any.
root=$(cd -- "$(dirname -- "$(readlink -f -- "$0" 2>/dev/null || echo "$0")")/.." && pwd)
export PYTHONPATH="$root${PYTHONPATH:+:$PYTHONPATH}"
python=
for candidate in "$root/.venv/bin/python" python3; do
  if "$candidate" -P -c 'import importlib.util as u, sys
sys.exit(not all(map(u.find_spec, "jinja2 jsonschema msgspec pydantic rich tomli_w typer".split())))' 2>/dev/null; then
    python=$candidate
    break
  fi
done

# Installs the dependencies into the checkout, getting uv first if need be.
set_up_python() {
  uv=$(command -v uv || echo "$root/.uv/bin/uv")
  [ -x "$uv" ] || { python3 -m venv "$root/.uv" && "$root/.uv/bin/pip" install -q uv; } >&2 || return 1
  UV_PROJECT_ENVIRONMENT="$root/.venv" "$uv" sync -q --inexact --no-dev --project "$root" >&2 &&
    python=$root/.venv/bin/python
}
