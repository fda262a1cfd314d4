"""The `check` command."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.cli.common import (
    ConfigOption,
    DateOrderOption,
    EncodingOption,
    HideOption,
    MapOption,
    ShowOption,
    SkipInvalidOption,
    SpecOption,
    field_choice,
    map_templates,
    reported_errors,
)
from engine.cli.help import Topic
from engine.errors import RubricateError
from engine.report.terminal.printing import notice, say, warn

if TYPE_CHECKING:
    from engine.domain.outcomes import Entry
    from engine.spec.methodology import Methodology

EXAMPLE = "rubricate check --spec rubric.toml"


def check(
    spec: SpecOption = None,
    config_file: ConfigOption = None,
    show_prompt: Annotated[
        str | None,
        typer.Option(
            metavar="STAGE",
            help="Only print this stage's prompt. Most rubrics have one stage, named rater.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = None,
    input_file: Annotated[
        Path | None,
        typer.Option(
            "--input",
            metavar="FILE",
            help="With --show-prompt, print the whole request for this file's first item.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    show: ShowOption = None,
    hide: HideOption = None,
    maps: MapOption = None,
    skip_invalid: SkipInvalidOption = False,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Find the faults in a spec, and prove that its arithmetic is sound.

    With no options, it checks every shipped spec. It exits 1 unless every claim is proved.
    """
    if input_file and not show_prompt:
        raise typer.BadParameter("it goes only with --show-prompt.", param_hint="--input")
    if not input_file and (show or hide or maps or skip_invalid or encoding or date_order):
        raise typer.BadParameter("--show, --hide and the flags for reading go only with --input.")
    fields = field_choice(show, hide)

    from engine.operations.check import check_report, failed_load_report
    from engine.operations.check.requests import prompt_of
    from engine.operations.configuration import open_config
    from engine.report.terminal.check import print_check
    from engine.spec.methodology import Methodology
    from engine.spec.shipped import shipped_names

    if show_prompt and input_file:
        from engine.inputs.options import read_options
        from engine.operations.opening import open_unrated

        with reported_errors():
            templates = map_templates(maps)
            reading = read_options(templates, encoding, notice, date_order=date_order, skips_invalid=skip_invalid)
            methodology, pending = open_unrated([input_file], spec, config_file, fields, reading)
            if not pending.entries:
                raise RubricateError(f"{input_file}: has no {methodology.spec.items.singular}. Add one.")
            _print_request(methodology, show_prompt, pending.entries[0])
        return
    if show_prompt:
        with reported_errors():
            say(prompt_of(Methodology.require(open_config(config_file, spec, notice)), show_prompt))
        return
    all_passed = True
    for name in [spec] if spec or config_file else shipped_names():
        try:
            report = check_report(open_config(config_file, name, notice, thorough=True))
        except RubricateError as error:
            report = failed_load_report(name or str(config_file), error)
        print_check(report)
        all_passed &= report.passed
    raise typer.Exit(0 if all_passed else 1)


def _print_request(methodology: "Methodology", stage: str, entry: "Entry") -> None:
    """Print a stage's request about an item, in its three parts."""
    from engine.operations.check.requests import request_of
    from engine.report.wording.fields import fields_in_view

    request = request_of(methodology, stage, entry)
    warn(fields_in_view(methodology.shown, [entry.item.fields]))
    if request.not_yet_known:
        notice(f"the message will also have {', '.join(request.not_yet_known)}, once the earlier stages have run.")
    say(f"=== The instructions ===\n\n{request.instructions}\n")
    say(f"=== The user's message ===\n\n{request.message}\n")
    say(f"=== The rest of the request ===\n\n{json.dumps(request.settings, ensure_ascii=False, indent=2)}")
