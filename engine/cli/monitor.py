"""The `monitor` command."""

import re
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from engine.cli.common import JsonOption, SpecOption, print_json, reported_errors
from engine.cli.help import Topic
from engine.errors import RubricateError
from engine.report.terminal.printing import notice, one_line, say

if TYPE_CHECKING:
    from engine.monitor.evaluation import Evaluation

_FAIL_ON_CHOICES = ("attention", "regression", "alert", "empty")

EXAMPLE = "rubricate monitor --ledger-dir ledgers --since 7d --dry-run"


def monitor(
    ledger_dir: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The folder of the ledgers. The default is the spec's paths.ledger_dir.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    spec: SpecOption = None,
    config_file: Annotated[
        Path | None,
        Option(
            "--config", metavar="FILE", help="A TOML file of settings, such as alerts.", rich_help_panel=Topic.METHOD
        ),
    ] = None,
    today: Annotated[
        str | None,
        Option(
            metavar="DATE",
            help="The date of the article, as YYYY-MM-DD. The default is today.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    since: Annotated[
        str | None,
        Option(
            metavar="DATE|Nd",
            help="Count only the records from this date to --today. 7d means seven days earlier.",
            rich_help_panel=Topic.INPUT,
        ),
    ] = None,
    dry_run: Annotated[
        bool,
        Option("--dry-run", help="Write the article and the log, but send no notice.", rich_help_panel=Topic.OUTPUT),
    ] = False,
    print_only: Annotated[
        bool,
        Option(
            "--print",
            help="Print the article with its JSON block, and write and send nothing.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = False,
    print_notice: Annotated[
        bool,
        Option(
            "--print-notice",
            help="Print only the notice, if one is due, instead of sending it.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = False,
    as_json: JsonOption = False,
    fail_on: Annotated[
        list[str] | None,
        Option(
            metavar="|".join(_FAIL_ON_CHOICES),
            help="Exit 1 on this outcome. Repeat it for several.",
            rich_help_panel=Topic.STATUS,
        ),
    ] = None,
    verify_bridge: Annotated[
        bool,
        Option(
            "--verify-bridge",
            help="Also run the reference implementation, and show any difference.",
            rich_help_panel=Topic.OTHER,
        ),
    ] = False,
) -> None:
    """Grade the work in a fleet's ledgers, and notify you of changes.

    It calls no model. It writes an article and a log entry, and sends a notice unless all is steady.
    """
    day = _parse_day(today, "--today") if today else date.today()
    start = _parse_day(since, "--since", counting_back_from=day) if since else None
    if set(fail_on or []) - set(_FAIL_ON_CHOICES):
        raise typer.BadParameter(f"choose from {', '.join(_FAIL_ON_CHOICES)}.", param_hint="--fail-on")
    if print_notice and (print_only or as_json):
        raise typer.BadParameter("it cannot share the output with --print or --json.", param_hint="--print-notice")

    from engine.monitor.methodology import LedgerMethodology
    from engine.monitor.window import Window
    from engine.operations.monitor import Delivery, MonitorRun
    from engine.spec.loading import load_spec
    from engine.spec.shipped import default_name

    with reported_errors():
        methodology = LedgerMethodology.from_file(load_spec(spec or default_name("ledger")), config_file, notice)
        folder = ledger_dir or Path(methodology.settings.paths.ledger_dir)
        # Records count by their day in UTC, which may be tomorrow here.
        end = day if today else max(day, datetime.now(UTC).date())
        window = Window(start, end if today or since else None)
        run = MonitorRun(methodology, folder, day, window, verify_bridge, notice)
        delivery: Delivery = "none" if dry_run else "hand over" if print_notice else "send"
        found = run.preview() if print_only else run.perform(delivery)

        if found.why_empty and (as_json or not print_only):
            notice(f"{found.verdict}: {found.why_empty}")
        if as_json:
            alerts = {"alerts": [alert.name for alert in found.alerts]} if methodology.settings.alerts else {}
            print_json(found.output | {"verdict": found.verdict, "change": found.change} | alerts)
        elif print_only:
            say(_preview_text(found))
        elif not print_notice:
            say(found.article.partition("\n\n<!-- rubricate")[0] or found.verdict)
        elif found.notice and not dry_run:
            say(found.notice)
        if run.write_failures:
            raise RubricateError(*run.write_failures)

    words = methodology.spec.words
    happened = {
        "attention": found.verdict == words.attention,
        "regression": found.change == words.regression,
        "alert": bool(found.alerts),
        "empty": bool(found.why_empty),
    }
    raise typer.Exit(int(any(happened[outcome] for outcome in fail_on or [])))


def _preview_text(found: "Evaluation") -> str:
    """Return what `--print` shows: the article or, if no record was counted, one line that says why."""
    if found.why_empty:
        return one_line(" ".join([f"{found.verdict}:", found.why_empty, *(alert.text for alert in found.alerts)]))
    return found.article.rstrip()


def _parse_day(text: str, option: str, counting_back_from: date | None = None) -> date:
    """Return the date that an option gives. With `counting_back_from`, it may also be a number of days, as in `7d`."""
    try:
        if counting_back_from and re.fullmatch(r"\d+d", text):
            return counting_back_from - timedelta(days=int(text[:-1]))
        return date.fromisoformat(text)
    except (ValueError, OverflowError):
        forms = "YYYY-MM-DD" + (", or days such as 7d" if counting_back_from else "")
        raise typer.BadParameter(f"{text!r} is not a date. Write {forms}.", param_hint=option) from None
