"""The entry point of `rubricate` and of `python -m engine`."""

import gc
import sys


def main() -> None:
    """Run the command line. It tunes the whole process's garbage collector, so do not call it from other code."""
    # A command builds many small objects, so frequent collections are slow. Only the review leaves many cycles.
    gc.set_threshold(1_000_000 if sys.argv[1:2] == ["review"] else 10_000_000)
    from engine import cli  # after the setting, or the collector would run many times during the import

    try:
        cli.main()
    finally:
        gc.freeze()  # or Python walks every remaining object as it exits


if __name__ == "__main__":
    main()
