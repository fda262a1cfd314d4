"""The `trial` command."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import to_builtins
from typer import Argument, BadParameter, Exit, Option

from engine.cli.common import (
    CHECK_FAILED,
    EncodingOption,
    JsonOption,
    MapOption,
    ReferenceOption,
    map_templates,
    print_json,
    reported_errors,
)
from engine.cli.help import Topic
from engine.cli.model_options import (
    ConcurrencyOption,
    EstimateOption,
    MaxCostOption,
    ModelOption,
    ProviderOption,
    StoreOption,
)
from engine.errors import count
from engine.options import DEFAULT_STORE, LEARN_TOKENS
from engine.report.terminal.printing import notice, say, warn
from engine.report.terminal.progress import progress

if TYPE_CHECKING:
    from engine.operations.trial.trial import Trial

EXAMPLE = "rubricate trial rated.json --spec reworded.toml --reference people.csv"


def trial(
    result: Annotated[
        Path,
        Argument(
            metavar="RESULT", help="A saved result, or an index's folder. Its spec and its model are the baseline."
        ),
    ],
    spec: Annotated[
        str | None, Option(metavar="NAME|PATH", help="The changed spec to try.", rich_help_panel=Topic.METHOD)
    ] = None,
    config_file: Annotated[
        Path | None,
        Option("--config", metavar="FILE", help="The changed TOML settings to try.", rich_help_panel=Topic.METHOD),
    ] = None,
    provider: ProviderOption = None,
    model: ModelOption = None,
    reference: ReferenceOption = None,
    learn: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Turn people's corrections into examples for the prompt, try them, and save them in this new .toml "
            "file.",
            rich_help_panel=Topic.PRECEDENTS,
        ),
    ] = None,
    learn_tokens: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help=f"The most tokens that the new examples may take. The default is {LEARN_TOKENS}.",
            rich_help_panel=Topic.PRECEDENTS,
        ),
    ] = None,
    report: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Also write a new .html page with each item that the change fixed or broke.",
            rich_help_panel=Topic.OUTPUT,
        ),
    ] = None,
    as_json: JsonOption = False,
    fail_if_worse: Annotated[
        bool, Option("--fail-if-worse", help="Exit 3 if the change is clearly worse.", rich_help_panel=Topic.STATUS)
    ] = False,
    limit: Annotated[
        int | None, Option(min=1, metavar="N", help="Try only a sample of N items.", rich_help_panel=Topic.INPUT)
    ] = None,
    repeats: Annotated[
        int | None,
        Option(
            min=1,
            max=100,
            metavar="N",
            help="Rate each item N times on each side. The default is the result's number.",
            rich_help_panel=Topic.MODEL,
        ),
    ] = None,
    estimate: EstimateOption = False,
    max_cost: MaxCostOption = None,
    baseline_config: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="The config that the result was made with. Give it if the change uses another server.",
            rich_help_panel=Topic.METHOD,
        ),
    ] = None,
    concurrency: ConcurrencyOption = None,
    store: StoreOption = DEFAULT_STORE,
    maps: MapOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Find out whether a new wording or model agrees better with people.

    It has the items that people have settled rated with and without your change. It saves no result.
    """
    for flag, path, suffixes in (("--learn", learn, (".toml",)), ("--report", report, (".html", ".htm"))):
        if path and path.suffix.lower() not in suffixes:
            raise BadParameter(f"the name must end in {suffixes[0]}.", param_hint=flag)
    if learn_tokens and not learn:
        raise BadParameter("it goes only with --learn.", param_hint="--learn-tokens")
    if (maps or encoding) and not reference:
        raise BadParameter("it goes only with --reference.", param_hint="--map" if maps else "--encoding")
    if estimate and as_json:
        raise BadParameter("it cannot go with --estimate.", param_hint="--json")

    from engine.cli.signals import orderly_stop
    from engine.files.writing import require_new, write_new
    from engine.inputs.options import read_options
    from engine.operations.compare.opening import open_raters
    from engine.operations.opening import open_result
    from engine.operations.resolve import MethodChanges
    from engine.operations.run import RunOptions
    from engine.operations.trial.trial import Trial, TrialRequest
    from engine.report.page.trial import trial_page_pieces
    from engine.report.terminal.spending import print_estimate
    from engine.report.terminal.trial import print_findings, print_lesson
    from engine.spec.config import read_config_file
    from engine.spec.loading import load_spec

    with reported_errors():
        require_new(learn, report)
        last = open_result(result)
        last.verified()
        configs = [read_config_file(path) if path else None for path in (config_file, baseline_config)]
        reading = read_options(map_templates(maps), encoding, notice)
        request = TrialRequest(
            changes=MethodChanges(load_spec(spec) if spec else None, configs[0], provider, model),
            baseline_config=configs[1],
            reference=open_raters(reference or [], last.methodology, reading),
            limit=limit,
            repeats=repeats,
            learn_tokens=(learn_tokens or LEARN_TOKENS) if learn else None,
        )
        options = RunOptions(concurrency=concurrency, store=store, max_cost=max_cost, notice=notice)
        planned, rubric = Trial(last, request, options), last.methodology.spec
        if planned.lesson and not as_json:
            print_lesson(planned.lesson, rubric)
        if estimate:
            say(f"Both sides would rate {_amount(planned)}. These calls are for both together.\n")
            print_estimate(planned.estimate())
            if unwritten := [str(path) for path in (learn, report) if path]:
                notice(f"--estimate does not write {' or '.join(unwritten)}.")
            return
        with orderly_stop(options.interruption):
            found, items = planned.run(progress)
        if learn:
            _write_precedents(learn, planned)
        if report:
            write_new(report, trial_page_pieces(found, items, planned.methods))
    if as_json:
        print_json(found)
    else:
        print_findings(found, rubric)
    _print_saved(learn, report, planned, warn if as_json else say)
    if fail_if_worse and found.verdict is None:
        notice("--fail-if-worse has no verdict to go by, so this trial checks nothing.")
    raise Exit(CHECK_FAILED if fail_if_worse and found.is_worse else 1 if found.unanswered else 0)


def _amount(planned: "Trial") -> str:
    """Return the number of a trial's items with their noun, such as "20 stories"."""
    roles = planned.methods.baseline.spec.items
    return count(len(planned.item_ids), roles.singular, roles.plural)


def _write_precedents(path: Path, planned: "Trial") -> None:
    """Write all of the candidate's precedents, old and new, so that the file can take the place of an earlier one."""
    from engine.files.writing import write_new
    from engine.spec.precedent_files import precedents_text

    write_new(path, precedents_text(to_builtins(planned.methods.candidate.spec.precedents)))


def _print_saved(precedents: Path | None, report: Path | None, planned: "Trial", tell: Callable[[str], None]) -> None:
    """Name the files that were written, and give the line that adopts the precedents."""
    if report:
        tell(f"\nSaved {report}")
    if precedents:
        tell(f"\nSaved {precedents}. Nothing is adopted yet: read it, and delete the cases that you disagree with.")
        has_earlier = planned.lesson and len(planned.lesson.precedents) < len(planned.methods.candidate.spec.precedents)
        how = "let this line replace its precedents" if has_earlier else "add this line above the first [table]"
        tell(f"To adopt the rest, keep it beside your spec's main TOML file, and {how}:")
        tell(f"precedents = {json.dumps(precedents.name, ensure_ascii=False)}")
