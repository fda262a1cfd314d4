"""The rules as a form, with the effect of each edit."""

from collections.abc import Mapping
from itertools import groupby

import tomli_w
from msgspec import Struct

from engine.errors import RubricateError
from engine.files.writing import require_new, write_new
from engine.operations.review.rule_effects import effects_of_rules
from engine.operations.review.rule_fields import Field, InvalidFieldsError, RuleForm, as_text
from engine.report.explanation.method import rules_of
from engine.report.explanation.terms import Terms
from engine.report.terminal.diff import combinations_in_words
from engine.report.wording.items import value_label
from engine.review.frame import ActionResponse, Frame, MissingError
from engine.scoring.derived import DecisionTable
from engine.scoring.labels import band_label
from engine.spec.methodology import Methodology

_MOST_ROWS = 500
_MOVES_LISTED = 50


class Input(Struct, frozen=True):
    field: Field
    label: str
    cells: list[str] = []


class Section(Struct, frozen=True):
    title: str
    inputs: list[Input]
    headings: list[str]
    """For a table."""
    left_out: int


class RulesScreen:
    class Edits(Struct, frozen=True):
        fields: dict[str, str]
        """By name, as they were typed."""
        name: str = ""
        """Of the config to save."""

    def __init__(self, frame: Frame) -> None:
        self._frame, self._review = frame, frame.review

    def page(self, _query: Mapping[str, str]) -> str:
        methodology = self._methodology()
        return self._frame.page(
            "rules",
            "Rules",
            sections=_sections(RuleForm(methodology), methodology),
            as_text=as_text,
            formulas=[rule for rule in rules_of(methodology.scoring) if not rule.grid],
            free_name=self._frame.free_name("rules", ".toml"),
            **self._effects(methodology),
        )

    def trial(self, edits: Edits) -> ActionResponse:
        try:
            effects = self._effects(self._edited(edits))
        except InvalidFieldsError as error:
            return ActionResponse(parts={"effects": self._frame.part("invalid")}, faults=error.faults)
        return ActionResponse(parts={"effects": self._frame.part("effects", **effects)})

    def save(self, edits: Edits) -> ActionResponse:
        path = self._frame.new_file(edits.name, ".toml")
        try:
            text = _config_text(self._edited(edits))
        except InvalidFieldsError:
            raise RubricateError("Correct the marked values first.") from None
        require_new(path)
        write_new(path, text)
        return ActionResponse(f"Saved {path}. Give it to `rescore` or `run` with --config.")

    def _methodology(self) -> Methodology:
        if self._review.is_blind:
            raise MissingError("A blind review has no rules screen.")
        return self._review.state.methodology

    def _edited(self, edits: Edits) -> Methodology:
        form = RuleForm(self._methodology())
        return form.applied(form.edits(edits.fields))

    def _effects(self, rules: Methodology) -> dict[str, object]:
        state = self._review.state
        trial = effects_of_rules(rules, state.methodology, state.entries)
        try:
            config, unsavable = _config_text(rules), ""
        except RubricateError as error:
            config, unsavable = "", str(error)
        return {
            "trial": trial,
            "is_edited": rules.values != state.methodology.values,
            "listed": trial.moves[:_MOVES_LISTED],
            "combinations": combinations_in_words(trial.combinations, rules),
            "config": config,
            "unsavable": unsavable,
        }


def _config_text(rules: Methodology) -> str:
    from engine.operations.diff import smallest_config  # it imports the monitor, which the first screen does without

    return tomli_w.dumps(smallest_config(rules)) if rules.published or rules.overrides else ""


def _sections(form: RuleForm, methodology: Methodology) -> list[Section]:
    """The weights lead, and the gates' settings come last."""
    terms, sections = Terms(methodology.scoring), []
    fields = sorted(form.fields.values(), key=lambda field: (len(field.path) == 1, field.path[0] == "clock"))
    for (title, table), group in groupby(fields, key=lambda field: _home(field, terms)):
        own = list(group)
        inputs = [_input(field, terms, table) for field in own[:_MOST_ROWS]]
        headings = list(map(terms.label, table.inputs)) if table else []
        sections.append(Section(title, inputs, headings, len(own) - len(inputs)))
    return sections


def _home(field: Field, terms: Terms) -> tuple[str, DecisionTable | None]:
    names = [step for step in field.path if isinstance(step, str)]
    match names:
        case ["tables", name, _] if isinstance(table := terms.scoring.derived.get(name), DecisionTable):
            return terms.label(name), table
        case ["criteria", *_, key, "levels", _, "value"]:
            return f"{terms.label(key)}: each level’s value", None
        case ["bands", name, "from", _]:
            return f"{terms.label(name)}: where each band starts", None
    own = names if len(names) < len(field.path) else names[:-1]
    return ": ".join(map(value_label, own[1:] or own)).replace("Scoring", "Constants") or "Settings", None


def _input(field: Field, terms: Terms, table: DecisionTable | None) -> Input:
    if table:
        row = (table.rows if field.path[2] == "rows" else table.overrides)[int(field.path[3])]
        label = f"{'Row' if field.path[2] == 'rows' else 'Override'} {int(field.path[3]) + 1}"
        return Input(field, label, list(map(terms.covered, table.inputs, row.cells)))
    match field.path:
        case ("criteria", *_, str(key), "levels", level, "value"):
            names = {str(each.key): each.name for each in terms.scoring.by_key[key].levels}
            return Input(field, band_label(names[str(level)]))
        case (*_, str(name)):
            return Input(field, band_label(name) if name != name.lower() else value_label(name))
    return Input(field, "".join(f"[{step}]" for step in field.path if isinstance(step, int)))
