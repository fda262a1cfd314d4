"""Compare raters. The attributes of what is returned are the keys of that command's JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec import to_builtins
from msgspec.structs import asdict

from engine.errors import RubricateError
from engine.operations.compare.comparison import RaterComparison, shared_rules
from engine.operations.compare.many import ManyRaters
from engine.operations.compare.opening import open_raters
from engine.operations.compare.reference import AgainstReference, AgreementWithReference
from engine.operations.compare.sources import NamedSource
from engine.operations.compare.two import TwoRaters
from engine.report.sheets.disagreements import disagreement_columns
from engine.report.terminal.comparison import print_comparison
from engine.report.terminal.raters import print_raters
from engine.report.terminal.reference import print_against_reference
from engine.report.tidy import Tidy, tidy_of
from engine.results.reading import SavedResult
from rubricate._frames import PlainRecords, Records, View, shown_as
from rubricate._held import IN_MEMORY, Held
from rubricate._messages import notice

_FIGURES = ("items", "pairs", "agreement", "weighted_kappa", "bias")


class Validation(Records, AgainstReference, frozen=True):
    """How far a result agrees with people's ratings. Its frame has a row for each rater and criterion.

    - Each of `criteria` has its `agreement`, `weighted_kappa`, `bias`, `confusion`, and `levels` with their
      `precision`, `recall`, `f1` and `support`. They are the result's own. `raters` also has any others.
    - `among_people` says how far several people in the reference agree with one another.
    - `by_level` and `disputed` are `Records`: the figures of each level, and each disagreement with its evidence.

    >>> validation = rated.compare(reference=codes.assign(tone=[2, 0, 2, 2]))
    >>> validation.criteria["tone"].agreement, validation.criteria["tone"].levels["2"].recall
    (0.75, 0.6666666666666666)
    >>> validation.disputed.to_pandas()[["id", "reference", "this result", "reply"]]
       id  reference  this result            reply
    0  30          2            1  It ships today.
    """

    criteria: dict[str, AgreementWithReference]
    by_level: Records
    disputed: Records
    _view: View


class PairAgreement(Records, TwoRaters, frozen=True):
    """How far two raters agree. Its frame has a row for each criterion.

    Each of `criteria` has its `agreement`, `weighted_kappa`, `kappa_interval` and `bias`, and `scores` compares the
    scores. `disputed` has each disagreement, as `Records`.

    >>> rated.compare(codes.assign(tone=[2, 0, 2, 2])).criteria["tone"].agreement
    0.75
    """

    disputed: Records
    _view: View


class GroupAgreement(Records, ManyRaters, frozen=True):
    """How far a group of raters agree. Its frame has a row for each criterion.

    Each of `criteria` has Krippendorff's `alpha`. `raters` holds each against the rest, and `pairs` each against each.
    `disputed` has each disagreement, as `Records`.

    >>> coders = pd.DataFrame({"Ann": [2, 0, 1, 2], "Bo": [2, 0, 2, 2]}, index=frame.index)
    >>> [rater.name for rater in rated.compare(coders).raters]
    ['this result', 'Ann', 'Bo']
    """

    disputed: Records
    _view: View


def named_sources(
    held: Held, given: Sequence[tuple[object, str]], columns: Mapping[str, str] | None, encoding: str | None
) -> list[NamedSource]:
    """Read some results, frames and files, each with its name, as raters of this result's items."""
    sources, reading = held.read([pair for pair in given if not isinstance(pair[0], Held)], columns, encoding)
    read = iter(open_raters(sources, held.edition.methodology, reading))
    return [_other_result(held, each, name) if isinstance(each, Held) else next(read) for each, name in given]


def _other_result(held: Held, other: Held, name: str) -> NamedSource:
    held.require_same_rows(other, name, may_differ=False)
    return NamedSource(name if other.label == IN_MEMORY else other.label, other.last.saved)


def compare(
    held: Held, others: Sequence[NamedSource], reference: Sequence[NamedSource], *, by_member: bool
) -> Validation | PairAgreement | GroupAgreement:
    """Compare a result and other raters with a reference or, if there is none, with one another."""
    if by_member and not (others or reference or held.edition.methodology.panel):
        raise RubricateError("no panel rated this result, so it has no members to compare.")
    if not (others or reference or by_member):
        raise RubricateError(
            "there is nothing to compare with. Give people's ratings as `reference`, or another result."
        )
    raters = [NamedSource(held.label, held.last.saved), *others]
    results = [each.ratings for each in (*raters, *reference) if isinstance(each.ratings, SavedResult)]
    methodology = shared_rules(results, None, None, held.label, notice)
    return _agreement_of(RaterComparison(raters, methodology, notice, reference=reference, by_member=by_member))


def _agreement_of(comparison: RaterComparison) -> Validation | PairAgreement | GroupAgreement:
    """Return what a comparison finds, as the type that fits its raters."""
    found = comparison.agreement()
    disputed = PlainRecords(View(lambda: disagreement_columns(comparison, comparison.disagreements(), notice)))
    if isinstance(found, AgainstReference):
        view = View(lambda: _by_rater(found), lambda: print_against_reference(found))
        by_level, own = PlainRecords(View(lambda: _by_level(found))), found.raters[0].criteria
        return shown_as(Validation, found, view, criteria=own, by_level=by_level, disputed=disputed)
    tidy = tidy_of([{"criterion": key} | to_builtins(asdict(each)) for key, each in found.criteria.items()])
    if isinstance(found, TwoRaters):
        intervals = [each or (None, None) for each in tidy.pop("kappa_interval", [])]
        tidy |= {"kappa_low": [low for low, _ in intervals], "kappa_high": [high for _, high in intervals]}
        return shown_as(PairAgreement, found, View(lambda: tidy, lambda: print_comparison(found)), disputed=disputed)
    return shown_as(GroupAgreement, found, View(lambda: tidy, lambda: print_raters(found)), disputed=disputed)


def _by_rater(found: AgainstReference) -> Tidy:
    return tidy_of(
        [
            {"rater": rater.name, "criterion": key} | {name: getattr(each, name) for name in _FIGURES}
            for rater in found.raters
            for key, each in rater.criteria.items()
        ]
    )


def _by_level(found: AgainstReference) -> Tidy:
    return tidy_of(
        [
            {"rater": rater.name, "criterion": key, "level": level} | asdict(scores)
            for rater in found.raters
            for key, each in rater.criteria.items()
            for level, scores in each.levels.items()
        ]
    )
