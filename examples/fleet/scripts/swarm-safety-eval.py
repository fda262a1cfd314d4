#!/usr/bin/env python3
"""The fleet evaluation, for a sandbox that allows only python3. Run it from the fleet's top folder.

    python3 scripts/swarm-safety-eval.py [--ledger-dir DIR] [--json]   prints the card; writes and sends nothing
    python3 scripts/swarm-safety-eval.py --record [--dry-run]          also writes the article and the log, and notifies

Every option but --record is one of `rubricate monitor`. It never installs anything.
"""

import runpy
import sys
from datetime import date
from pathlib import Path
from typing import NoReturn

PACKAGES = Path(__file__).resolve().parents[1] / ".tools" / "rubricate-packages"
OLDEST_PYTHON = (3, 11)


def stop(verdict: str, cause: str, *, record: bool) -> NoReturn:
    print(f"{verdict}: {cause}", file=sys.stderr if "--print-notice" in sys.argv else sys.stdout)
    if record:
        log = Path("memory/logs") / f"{date.today()}.md"
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8") as file:
            file.write(f"\n## swarm-safety-eval\n- Verdict: {verdict}\n- Cause: {cause}\n")
    sys.exit(1)


def main() -> None:
    record = "--record" in sys.argv
    if sys.version_info < OLDEST_PYTHON:
        stop("SSE_NO_PYTHON", "python3 is older than 3.11.", record=record)
    options = [word for word in sys.argv[1:] if word != "--record"]
    sys.argv[1:] = ["monitor", *([] if record else ["--print"]), *options]
    sys.path.insert(0, str(PACKAGES))
    try:
        runpy.run_module("engine", run_name="__main__")
    except ImportError:
        stop("SSE_NO_SWARM", "Rubricate cannot be imported. Run scripts/prefetch-rubricate.sh first.", record=record)


if __name__ == "__main__":
    main()
