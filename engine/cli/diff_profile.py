"""The `diff-profile` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from engine.cli.common import JsonOption, SpecOption, print_json, reported_errors
from engine.cli.help import Topic
from engine.report.terminal.printing import notice, warn

if TYPE_CHECKING:
    from engine.results.reading import SavedResult
    from engine.spec.config import Config

EXAMPLE = "rubricate diff-profile weights.toml --spec rubric.toml --result rated.json"


def diff_profile(
    config_file: Annotated[
        Path | None, Argument(metavar="CONFIG", help="A TOML file of settings to apply to the spec.")
    ] = None,
    spec: SpecOption = None,
    against: Annotated[
        str | None,
        Option(
            metavar="NAME|PATH",
            help="Compare with this config, earlier release or spec, in place of the last release.",
            rich_help_panel=Topic.BASELINE,
        ),
    ] = None,
    result: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Also show which of this result's items would change. Its spec is then the default.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    as_json: JsonOption = False,
    write: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Save the smallest config that turns the last release into these rules.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = None,
) -> None:
    """Show how a spec's rules differ from its last release, and the effect.

    It exits 0 if they are the published rules, 1 if they are not, and 2 on an error.
    """
    import tomli_w
    from msgspec.structs import replace

    from engine.files.writing import require_new, write_new
    from engine.operations.diff import default_baseline, diff, effect_on_result, smallest_config
    from engine.report.terminal.diff import print_diff

    with reported_errors(status=2):
        require_new(write)
        config, saved = _open_with_result(config_file, spec, result)
        baseline = default_baseline(config) if against is None else _open_baseline(against, config)
        found = diff(baseline, config)
        if saved:
            found = replace(found, result=effect_on_result(saved, baseline, config))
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


def _open_with_result(
    config_file: Path | None, spec: str | None, result: Path | None
) -> "tuple[Config, SavedResult | None]":
    """Load the profile and any result. `spec` defaults to the result's: the installed one, or else its own copy."""
    from engine.operations.configuration import open_config
    from engine.results.index_folder import result_path
    from engine.results.reading import read_result
    from engine.spec.loading import is_installed
    from engine.spec.methodology import Methodology

    if spec or not result:
        config = open_config(config_file, spec, notice)
        return config, read_result(result_path(result), config.spec) if result else None
    saved = read_result(result_path(result))
    own = saved.methodology.spec
    if is_installed(own):
        return open_config(config_file, own.name, notice), saved
    return Methodology.from_file(own, config_file, notice), saved


def _open_baseline(against: str, config: "Config") -> "Config":
    """Load what `--against` names: a release file (.json), else a config file for the same spec, else another spec."""
    from engine.files.reading import read_toml
    from engine.operations.configuration import config_type, load_config
    from engine.spec.loading import load_release

    path = Path(against)
    if against.lower().endswith(".json"):
        release = load_release(path)
        return config_type(release).of(release)
    is_file = path.is_file() or (against.endswith(".toml") and not path.is_dir())
    # A spec has the key `format`. A config has it only where its spec has a setting of that name.
    if is_file and ("format" in config.spec.defaults or "format" not in read_toml(path)):
        return config.from_file(config.spec, against)
    return load_config(spec=against)
