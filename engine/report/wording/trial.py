"""Put a trial's findings into sentences and tables, which the terminal and the page both show."""

from collections.abc import Iterator

from engine.domain.answers import answer_text
from engine.errors import count, first_few
from engine.operations.trial.effects import SideEffects, TrialTotal
from engine.operations.trial.findings import TrialFindings
from engine.operations.trial.learning import Lesson
from engine.report.terminal.printing import number
from engine.report.wording.changes import Grid
from engine.report.wording.differences import interval_text
from engine.scoring.labels import format_remaining_time
from engine.spec.rubric import Rubric

_KEYS_NAMED = 8
_IDS_IN_A_CELL = 3
_IDS_IN_A_LINE = 20
_CORRECTIONS_SHOWN = 10


def setup_lines(found: TrialFindings, rubric: Rubric) -> Iterator[str]:
    """Yield the lines that say what was tried, and on what."""
    yield f"Baseline: {found.baseline.name}."
    yield f"Candidate: {found.candidate.name}."
    keys = [key for key in found.differs_in if not key.startswith("precedents.")]
    if precedents := len(found.differs_in) - len(keys):
        keys.append(count(precedents, "precedent"))
    yield f"They differ in {first_few(keys, _KEYS_NAMED) or 'nothing'}."
    times = "" if found.repeats == 1 else f", {found.repeats} times each"
    settled = f" that {found.reference.name} settles" if found.reference else ""
    yield f"Both sides rated {_items(found.items, rubric)}{settled}{times}, with replies that no result has used."


def verdict_lines(found: TrialFindings, rubric: Rubric) -> Iterator[str]:
    """Yield the verdict, and the sentences that explain it."""
    judgement = found.judgement
    if found.verdict is None or judgement is None:
        lack = "the criteria that differ" if found.reference else f"any {rubric.items.singular}"
        yield f"No verdict: there is no settled rating for {lack}."
        yield "Some of the changes below are chance, since a model varies from one reply to the next."
        return
    difference, is_on_all = judgement.difference, judgement.criteria == list(found.criteria)
    scope = "" if is_on_all else f" on {first_few(judgement.criteria, _KEYS_NAMED)}, where the two differ"
    yield f"Verdict: {found.verdict}{scope}."
    shares = f"{judgement.baseline:.1%} to {judgement.candidate:.1%} over {_items(difference.items, rubric)}"
    # A share cannot change by more than the whole, wherever Student's interval ends.
    interval = difference.interval and (max(difference.interval[0], -1), min(difference.interval[1], 1))
    points = f"{difference.mean * 100:+.1f} percentage points ({interval_text(interval, 100, 1)})"
    among = f", on all {len(found.criteria)} criteria below," if is_on_all and len(found.criteria) > 1 else ""
    yield f"Agreement with the reference{among} goes from {shares}: {points}."
    if found.has_same_replies and found.baseline.dropped == found.candidate.dropped:
        yield "Both sides sent the same requests and share their replies, so no trial could tell their ratings apart."
    elif needed := judgement.needed:
        if interval and not interval[0] <= 0 <= interval[1]:
            yield f"That interval leaves out 0, but would not if one more {rubric.items.singular} went the other way."
        gap = f"{needed.gap * 100:.0f} points"
        yield f"To decide a true gap of {gap}, a trial needs about {needed.items:,} settled {rubric.items.plural}."
    if found.also_worse:
        yield f"Taking each criterion alone, the candidate is clearly worse on {', '.join(found.also_worse)}."
    if found.gates_are_worse:
        yield "Taking the gates alone, the candidate is clearly worse at letting through what people kept."


def criteria_grid(found: TrialFindings) -> Grid:
    """Return a row for each criterion: both sides' agreement and how many were fixed and broken, or else changed."""
    if found.reference is None:
        return Grid(["Criterion", ">Changed"], [[key, _amount(each.changed)] for key, each in found.criteria.items()])
    rows = [
        [key, f"{each.items:,}", *map(_share, (each.baseline, each.candidate)), *map(_amount, (each.fixed, each.broke))]
        for key, each in found.criteria.items()
    ]
    return Grid(["Criterion", ">Items", ">Baseline", ">Candidate", ">Fixed", ">Broke"], rows)


def id_lines(found: TrialFindings) -> Iterator[str]:
    """Yield a line of ids for what each criterion fixed and broke or, with no reference, for what changed."""
    for key, each in found.criteria.items():
        lists = {"fixed": each.fixed, "broke": each.broke} if found.reference else {"changed": each.changed}
        yield from (f"{key} {kind}: {first_few(ids, _IDS_IN_A_LINE)}" for kind, ids in lists.items() if ids)


def effects_grid(found: TrialFindings, rubric: Rubric) -> Grid:
    """Return a row for each of the total, the clock, the gates and the cost that applies, with a column a side."""
    sides, people = (found.baseline, found.candidate), found.reference
    totals = [*(side.score for side in sides), people.score if people else None]
    among, rows = _items(found.baseline.score.items, rubric), []
    if any(each and each.total is not None for each in totals):
        rows.append([f"Total score of {among}", *map(_total_text, totals)])
    if any(each and each.remaining_seconds is not None for each in totals):
        rows.append([f"Clock after only those {among}", *map(_clock_text, totals)])
    if rubric.has_gate or any(side.dropped for side in sides):
        kept = [f"{found.items - len(side.dropped):,}" for side in sides]
        rows.append(["Not dropped by a gate", *kept, f"{found.items - len(people.excluded):,}" if people else ""])
    rows.append([f"Tokens for one {rubric.items.singular}", *(_tokens_text(side) for side in sides), ""])
    cost = f"Cost of 1,000 {rubric.items.plural}" + (", without the write-ups" if rubric.later_stages else "")
    rows.append([cost, *map(_cost_text, sides), ""])
    width = 4 if any(row[3] for row in rows) else 3
    return Grid(["Effect", ">Baseline", ">Candidate", ">Reference"][:width], [row[:width] for row in rows])


def caution_lines(found: TrialFindings, rubric: Rubric) -> Iterator[str]:
    """Yield the sentences on bands, gates and failures, and on how far the reference can be trusted."""
    if found.band_changed:
        yield f"The band or outcome changes for {_listed(found.band_changed, rubric)}."
    sides = {"baseline": (found.baseline, found.candidate), "candidate": (found.candidate, found.baseline)}
    for name, (side, other) in sides.items():
        if only := [item_id for item_id in side.dropped if item_id not in other.dropped]:
            yield f"Only the {name}'s gates drop {_listed(only, rubric)}."
    if found.reference and {*found.baseline.dropped, *found.candidate.dropped}.difference(found.reference.excluded):
        yield "Where a gate drops what people rated, that side counts as wrong on every criterion."
    for name, (side, _) in sides.items():
        if side.failed:
            effect = "That counts as wrong, and no total includes" if found.reference else "No total includes"
            yield f"The {name} gave no valid rating for {_listed(list(side.failed), rubric)}. {effect} them."
            yield f"The first cause: {next(iter(side.failed.values()))}"
    if found.unanswered:
        unanswered = _listed(list(found.unanswered), rubric)
        yield f"INCOMPLETE: a side got no answer for {unanswered}. No figure counts them. Run the trial again."
        yield f"The first cause: {next(iter(found.unanswered.values()))}"
    if found.reference and found.reference.has_only_corrections:
        remedy = "Sign off some that the model got right, too."
        cause = f"People differ from the result on every {rubric.items.singular} that they settled."
        yield f"{cause} If they checked only its mistakes, that favours any change. {remedy}"
    if found.reference and found.reference.is_blind is not True:
        opening = (
            "The reference was not blind" if found.reference.is_blind is False else "The reference may not be blind"
        )
        yield f"{opening}: people who see a model's answers lean towards them, which favours the baseline."


def corrections_grid(lesson: Lesson) -> Grid:
    """Return a row for each of the commonest kinds of correction."""
    rows = [
        [each.criterion, answer_text(each.was), answer_text(each.now), f"{len(each.ids):,}", _ids(each.ids)]
        for each in lesson.corrections[:_CORRECTIONS_SHOWN]
    ]
    return Grid(["Criterion", "Model", "Reference", ">Times", "Ids"], rows)


def lesson_lines(lesson: Lesson, rubric: Rubric) -> Iterator[str]:
    """Yield the sentences that say which precedents were made, and from what."""
    made, studied = count(len(lesson.precedents), "precedent"), _items(len(lesson.studied), rubric)
    yield f"One half, of {studied}, gave {made} of about {lesson.tokens:,} tokens. The trial is on the other half."
    if lesson.over_budget:
        yield f"The budget of tokens left out {lesson.over_budget:,} more that were corrected."


def _items(amount: int, rubric: Rubric) -> str:
    return count(amount, rubric.items.singular, rubric.items.plural)


def _listed(item_ids: list[str], rubric: Rubric) -> str:
    return f"{_items(len(item_ids), rubric)} ({first_few(item_ids)})"


def _ids(item_ids: list[str]) -> str:
    return first_few(item_ids, _IDS_IN_A_CELL)


def _amount(item_ids: list[str]) -> str:
    return f"{len(item_ids):,}"


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _total_text(score: TrialTotal | None) -> str:
    return "" if score is None or score.total is None else number(score.total)


def _clock_text(score: TrialTotal | None) -> str:
    return "" if score is None or score.remaining_seconds is None else format_remaining_time(score.remaining_seconds)


def _tokens_text(side: SideEffects) -> str:
    return "unknown" if side.tokens_per_item is None else f"{side.tokens_per_item:,}"


def _cost_text(side: SideEffects) -> str:
    return "unknown" if side.cost_per_1000_usd is None else f"${side.cost_per_1000_usd:,.2f}"
