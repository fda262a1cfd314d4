from typing import Annotated

from typer import Option

from engine.cli.common import reported_errors
from engine.report.terminal import say


def release(spec: Annotated[str, Option(metavar="NAME|DIR", help="The methodology to release.")]) -> None:
    """Check a spec, then pin its rules as the published profile."""
    from engine.operations.release import release
    from engine.spec.loading import RELEASE_FILE, load_spec

    with reported_errors():
        loaded = load_spec(spec, thorough=True)
        release(loaded)
    say(f"Released {loaded.name} {loaded.about.full_version} in {loaded.label}/{RELEASE_FILE}.")
