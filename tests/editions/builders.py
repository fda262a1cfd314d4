"""A small rubric that is held in memory, and builders for the items and rows that the tests use.

An item goes through a gate (`screen`), is rated on `harm` and `reach` (`rater`), and is written up if it scores 2 or
more (`writer`). Its score is `harm + reach`.
"""

import tomllib
from functools import cache
from itertools import groupby

from msgspec.structs import replace

from engine.domain.events import SAW_ALL, Event, Revision
from engine.domain.items import Item
from engine.domain.ratings import UNKNOWN_RATER, Act, Decision, FileRater, ModelRater, Rating, Round
from engine.editions.derivation import current_prose_basis, derive
from engine.editions.edition import History, assemble
from engine.editions.recording import Submission, record
from engine.editions.staleness import revision_between
from engine.inputs.ratings.rated_rows import RatedRow
from engine.spec.loading import restore_spec
from engine.spec.methodology import Methodology

WITHOUT_CLOCK = """
format = 2
title = "Incidents"

[items]
evidence = ["text"]

[criteria.harm]
levels = ["No harm.", "Some harm.", "Grave harm."]

[criteria.reach]
levels = ["One person.", "A town.", "A country."]

[calculation]
total = "harm + reach"

[score]
value = "total"

[bands.severity]
of = "total"
from = { LOW = 0, HIGH = 3 }

[stages.screen]

[stages.rater]
rates = true
when = "screen.is_relevant"
schema = "schemas/rater.schema.json"
rules = [{ check = "is_urgent == (note != '')", message = "An urgent item needs a note." }]

[stages.writer]
when = "calculation.total >= 2"
attach = { seconds_left = "calculation.clock.remaining_seconds_after" }
rules = [{ check = "words(headline) <= 3", message = "The headline is too long." }]
"""
CLOCK = """
[clock]
initial_seconds = 800.0
half_scale_points = 4.0
"""
SPEC = WITHOUT_CLOCK + CLOCK

SCHEMAS = {
    "screen": {"is_relevant": {"type": "boolean"}},
    "rater": {"is_urgent": {"type": "boolean", "default": False}, "note": {"type": "string", "default": ""}},
    "writer": {"headline": {"type": "string"}, "body": {"type": "string"}},
}


@cache
def methodology_of(text):
    documents = {"methodology.toml": tomllib.loads(text)}
    for stage, fields in SCHEMAS.items():
        schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        documents[f"schemas/{stage}.schema.json"] = schema
    return Methodology.of(restore_spec(documents, "incidents"))


def methodology_with(old, new):
    """Return the methodology of SPEC, with `old` in its text replaced by `new`."""
    assert old in SPEC
    return methodology_of(SPEC.replace(old, new))


def with_criterion(lines):
    return methodology_with("[calculation]", f"{lines}\n[calculation]")


def with_rating_rule(check):
    rules = 'rules = [{ check = "is_urgent'
    return methodology_with(rules, rules.replace("[", f'[{{ check = "{check}", message = "Not allowed." }}, '))


BASE = methodology_of(SPEC)
REWORDED = methodology_with("Grave harm.", "Lasting harm.")
DOUBLED = methodology_with("harm + reach", "2 * harm + reach")
WITH_COST = with_criterion('[criteria.cost]\nlevels = ["Cheap.", "Dear."]')
REACH_NEEDS_HARM = with_rating_rule("harm.score > 0 or reach.score == 0")
NO_CLOCK = methodology_of(WITHOUT_CLOCK.replace("calculation.clock.remaining_seconds_after", "0"))

AT = "2026-01-01T00:00:00Z"
MODEL = ModelRater("m")
PROSE = {"headline": "A leak", "body": "It leaked."}


def ratings(rater=MODEL, **answers):
    return tuple(Rating(key, answer, f"Why {key} is {answer}.", rater) for key, answer in answers.items())


def with_ratings(item, given):
    """Return the item with an event for each run of ratings that one rater gave together."""
    for (rater, number, *_), run in groupby(
        given, lambda each: (each.rater, each.round, each.sample, each.is_correction)
    ):
        item = item.with_event(Event(rater, AT, tuple(run), round=number))
    return item


def asked(item, *rounds, first=False):
    """Return the item with a request for each round: for later ones or, if `first`, for round 0."""
    for each in rounds:
        item = item.with_event(Event(UNKNOWN_RATER, AT, round=0 if first else len(item.rounds) + 1, asks=each))
    return item


def new_item(item_id="a"):
    return Item(item_id, {"id": item_id, "text": "A pipe leaked."})


def screened(item_id="a", *, is_relevant=True):
    return replace(new_item(item_id), outputs={"screen": {"is_relevant": is_relevant}})


def rated(item_id="a", *, harm=1, reach=1):
    """Return an item that the gate has let through and a model has rated."""
    return with_ratings(screened(item_id), ratings(harm=harm, reach=reach))


def sampled(*harms):
    """Return an item with one sample for each answer to `harm`. A sample of None has failed."""
    samples = [
        replace(rating, sample=number)
        for number, harm in enumerate(harms)
        if harm is not None
        for rating in ratings(harm=harm, reach=1)
    ]
    return with_ratings(asked(screened(), Round(len(harms)), first=True), samples)


def written(item):
    """Return the item with a model's prose, written for its present numbers."""
    return replace(item, outputs={**item.outputs, "writer": PROSE}, written_for={"writer": basis_of(item)})


def corrected(item, by=None, **answers):
    corrections = [replace(each, is_correction=True) for each in ratings(by or person("bo"), **answers)]
    return with_ratings(item, corrections)


def decided(item, *decisions):
    for each in decisions:
        is_withdrawn = item.events and item.events[-1].decision and item.events[-1].decision.withdraws
        admits = each.act is Act.ADMIT or (each.act is Act.RESTORE and not is_withdrawn)
        act = None if each.act is Act.ADMIT else each.act
        item = item.with_event(Event(each.by, AT, decision=act, into=each.into, admits=admits))
    return item


def with_edit(item, edit):
    return item.with_event(Event(edit.by, AT, edits=(edit,)))


def outdated(item, evidence=(), wording=()):
    """Return the item with a revision of these fields and criteria."""
    changes = (dict.fromkeys(names, ("0123456789ab", "now")) for names in (evidence, wording))
    return item.with_event(Event(UNKNOWN_RATER, AT, revision=Revision("", *changes)))


def revised(item, text=None, old=BASE, new=BASE):
    """Return the item with another text, or moved from one methodology to another, as the next edition would."""
    after = item if text is None else with_text(item, text)
    revision = revision_between(item.fields, old, after.fields, new)
    return after.with_event(Event(UNKNOWN_RATER, AT, revision=revision)) if revision else after


def submitted(item, given, saw=SAW_ALL, methodology=BASE, **more):
    """Return what `record` makes of a row whose every cell was filled in by its author."""
    outcome = derive(item, methodology).outcome
    submission = Submission(given, AT, saw, admits=given.restores and outcome.is_excluded_by_gate, **more)
    return record(item, outcome.current, submission, methodology)


def with_text(item, text):
    return replace(item, fields=item.fields | {"text": text})


def person(author="ann", place="row 2"):
    return FileRater("r.csv", place, author)


def decision(act, author="ann", place="row 2", into=None):
    return Decision(Act(act), person(author, place), into)


def row(scores=None, *, author="ann", place="row 2", reason=None, rationales=None, act=None, **more):
    """Return a row of r.csv. With the defaults, its rater is `person()`."""
    verdict = decision(act, author, place) if act else None
    return RatedRow("r.csv", place, scores or {}, rationales or {}, author, reason, decision=verdict, **more)


def current_of(item, methodology=BASE):
    return derive(item, methodology).outcome.current


def entry_of(item, methodology=BASE):
    return derive(item, methodology)


def outcome_of(item, methodology=BASE):
    return derive(item, methodology).outcome


def basis_of(item):
    outcome = outcome_of(item)
    return current_prose_basis(outcome.answers, outcome.calculation)


def edition_of(*items, methodology=BASE):
    return assemble(methodology, [derive(item, methodology) for item in items], History({}))


def stage_named(name):
    return next(stage for stage in BASE.spec.stages if stage.name == name)
