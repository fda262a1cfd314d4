"""The `review` command, which opens a result or unrated items in the browser."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from engine.cli.common import (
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
from engine.report.terminal.printing import notice, warn

EXAMPLE = "rubricate review rated.json"


def review(
    result: Annotated[Path | None, Argument(metavar="RESULT", help="A saved result, or an index's folder.")] = None,
    input_files: Annotated[
        list[Path] | None,
        Option(
            "--input",
            metavar="FILE",
            help="Rate these items yourself, in place of reviewing a result. Repeat it for several files.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    spec: SpecOption = None,
    config_file: Annotated[
        Path | None,
        Option("--config", metavar="FILE", help="A TOML file of settings to apply.", rich_help_panel=Topic.METHOD),
    ] = None,
    blind: Annotated[
        bool, Option("--blind", help="Rate without seeing anyone else's answers.", rich_help_panel=Topic.FIELDS)
    ] = False,
    audit: Annotated[
        Path | None,
        Option(metavar="SHEET", help="Rate the items of this audit sheet, blind.", rich_help_panel=Topic.INPUT),
    ] = None,
    log: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="The .jsonl file that records your work. By default it is beside the result or the input.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = None,
    port: Annotated[
        int,
        Option(
            min=0,
            max=65535,
            metavar="N",
            help="The port to listen on, at 127.0.0.1. 0 takes any free one.",
            rich_help_panel=Topic.BROWSER,
        ),
    ] = 0,
    no_open: Annotated[
        bool, Option("--no-open", help="Print the address, and do not open a browser.", rich_help_panel=Topic.BROWSER)
    ] = False,
    show: ShowOption = None,
    hide: HideOption = None,
    maps: MapOption = None,
    skip_invalid: SkipInvalidOption = False,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Correct ratings, rate items yourself, or try other rules, in the browser.

    It calls no model, and runs until you press Ctrl+C.
    """
    if bool(result) == bool(input_files):
        raise BadParameter("give either a result or --input.", param_hint="RESULT")
    if audit and (input_files or spec or config_file):
        raise BadParameter(
            "an audit uses a result and its own rules, so leave out --input, --spec and --config.", param_hint="--audit"
        )
    if result and (show or hide or maps or skip_invalid or (encoding and not audit) or date_order):
        raise BadParameter("--show, --hide, --map, --skip-invalid, --encoding and --date-order go only with --input.")
    if log and log.suffix.lower() != ".jsonl":
        raise BadParameter("the name must end in .jsonl.", param_hint="--log")
    fields = field_choice(show, hide)

    from engine.inputs.options import read_options
    from engine.operations.review.index_subject import IndexSubject
    from engine.operations.review.opened import Review
    from engine.operations.review.subjects import AuditSubject, InputSubject, ResultSubject, Subject
    from engine.results.index_folder import IndexFolder, result_path
    from engine.review.server import listening_on, serve

    with reported_errors(), listening_on(port) as listener:
        reading = read_options(map_templates(maps), encoding, notice, date_order=date_order, skips_invalid=skip_invalid)
        if result is None:
            given = {
                "--show": show,
                "--hide": hide,
                "--map": maps,
                "--encoding": [encoding],
                "--date-order": [date_order],
            }
            flags = [word for flag, values in given.items() for each in values or [] if each for word in (flag, each)]
            flags += ["--skip-invalid"] if skip_invalid else []
            subject: Subject = InputSubject(input_files or [], spec, config_file, reading, fields, flags)
        elif audit:
            subject = AuditSubject(result_path(result), audit, reading)
        elif (path := result_path(result)) != result:
            subject = IndexSubject(IndexFolder(result), path, spec, config_file, notice)
            log = log if blind else subject.log_to_resume(log)
        else:
            subject = ResultSubject(result, spec, config_file)
        with closing(Review(subject, log, notice, is_blind=blind or bool(audit))) as opened:

            def announce(address: str) -> None:
                """Print the review's address on stdout, and say on stderr where the acts are saved."""
                print(address, flush=True)
                warn(f"Each act is saved in {opened.log_path or 'a log under your name'} as you go. Ctrl+C stops.")

            serve(opened, listener, announce, opens_browser=not no_open)
            if changes := opened.changes_since_last_save():
                saved = opened.saved_editions[-1].result
                notice(f"{saved} is out of date. {changes} Start the review again, and save the edition.")
