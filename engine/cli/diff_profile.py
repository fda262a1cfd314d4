from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from engine.cli.common import JsonOption, SpecOption, print_json, reported_errors
from engine.report.terminal.printing import notice, warn


def diff_profile(
    config_file: Annotated[Path | None, Argument(metavar="CONFIG", help="TOML settings, as for `run`.")] = None,
    spec: SpecOption = None,
    against: Annotated[
        str | None,
        Option(metavar="NAME|PATH", help="Compare with this config, earlier release or spec instead."),
    ] = None,
    result: Annotated[Path | None, Option(metavar="FILE", help="Also show the effect on this saved result.")] = None,
    as_json: JsonOption = False,
    write: Annotated[Path | None, Option(metavar="FILE", help="Save the smallest config for this profile.")] = None,
) -> None:
    """Show how a profile differs from the published one. Exits 0 if published, 1 if custom, 2 on an error."""
    import tomli_w

    from engine.files.writing import require_new, write_new
    from engine.operations.configuration import open_config
    from engine.operations.diff import baseline_for, diff, smallest_config
    from engine.report.terminal.diff import print_diff

    with reported_errors(status=2):
        require_new(write)
        config = open_config(config_file, spec, notice)
        baseline = baseline_for(config, against)
        found = diff(baseline, config, result)
        if write:
            write_new(write, tomli_w.dumps(smallest_config(config)))
            warn(f"Saved {write}")
    if as_json:
        print_json(found)
    else:
        published = f"the published {baseline.spec.name} {baseline.spec.about.full_version}"
        named = against or (f"the draft {baseline.spec.label}" if baseline.spec.is_draft else published)
        print_diff(found, named, config)
    raise typer.Exit(0 if config.profile == "published" else 1)
