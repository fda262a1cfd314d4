"""Show the rules as a form, with the effect of each edit."""

from collections.abc import Mapping
from pathlib import Path

import tomli_w
from msgspec import Struct
from msgspec.structs import asdict

from engine.errors import RubricateError, command_line
from engine.files.writing import require_new, write_new
from engine.operations.review.rule_effects import OutcomeChange, RuleEffects, effects_of_rules
from engine.operations.review.rule_fields import InvalidFieldsError, RuleForm, as_text, config_for
from engine.operations.review.session import ConflictError
from engine.report.explanation.method import explain_rules
from engine.report.explanation.terms import Terms
from engine.report.terminal.diff import combinations_in_words
from engine.review.frame import ActionResponse, Frame, NotFoundError
from engine.review.rule_form import sections_of
from engine.spec.methodology import Methodology

_CHANGES_LISTED = 50


class EffectsView(Struct, frozen=True):
    """What the screen shows of the effect of some rules."""

    effects: RuleEffects
    is_edited: bool
    baseline: str
    """This names the rules that the effect is measured from."""
    outcome_counts: list[tuple[str, int]]
    """This has the label of each band and decision table, and the number of items whose result there changes."""
    listed: list[OutcomeChange]
    """These are as many of the items that change as the screen has room for."""
    combinations: str
    """This says in words how many combinations of ratings change."""
    config: str
    """This is the TOML of the config that gives these rules. It is empty if the spec gives them by itself."""
    saved_as: Path | None
    """The person has saved that config in this file."""
    command: str
    """This command gives the screen's figures from the saved config."""


class RulesScreen:
    """The screen on which a maintainer tries other rules, and saves them as a config. The review is not changed."""

    class Edits(Struct, frozen=True):
        """The request to preview or save the fields of the form that a person has changed."""

        fields: dict[str, str]
        """These are the texts as they were typed, by the field's name."""
        version: int = 0
        """This is the version of the rules that the page showed."""
        name: str = ""
        """This is the file name of the config to save."""

    def __init__(self, frame: Frame) -> None:
        self._frame, self._review = frame, frame.review
        self._saved: dict[str, Path] = {}
        """This has the file of each config that the person has saved, by the config's text."""

    def page(self, _query: Mapping[str, str]) -> str:
        """Render the form with the rules in use."""
        methodology = self._methodology()
        return self._frame.page(
            "rules",
            "Rules",
            sections=sections_of(methodology),
            as_text=as_text,
            formulas=[rule for rule in explain_rules(methodology.scoring) if not rule.grid],
            free_name=self._frame.unused_file_name("rules", ".toml"),
            **asdict(self._effects_view(methodology)),
        )

    def preview(self, edits: Edits) -> ActionResponse:
        """Reply with the effect of the edits, or with what is wrong at each invalid field."""
        try:
            rules = self._edited_rules(edits)
        except InvalidFieldsError as error:
            parts = {"figures-pane": self._frame.part("invalid"), "effects": ""}
            return ActionResponse(parts=parts, faults=error.faults)
        values = asdict(self._effects_view(rules))
        parts = {
            "figures-pane": self._frame.part("figures", **values),
            "effects": self._frame.part("effects", **values),
        }
        notes = {f"{each.id}-note": str(each.note) for part in sections_of(rules) for each in part.inputs if each.cells}
        return ActionResponse(parts=parts | notes)

    def save(self, edits: Edits) -> ActionResponse:
        """Write the edited rules as a config file beside the log, and overwrite nothing.

        Refuse if the config could give something other than the screen showed, because the rules' files have changed.
        """
        path = self._frame.output_path(edits.name, ".toml")
        self._review.reload_rules()
        try:
            text = self._config_text(self._edited_rules(edits))
        except InvalidFieldsError:
            raise RubricateError("Correct the marked values first.") from None
        if self._review.rules_faults:
            raise RubricateError("The methodology’s files have a fault, so no config would work. Put that right first.")
        if not text:
            raise RubricateError("There is nothing to save: these are the spec’s own rules. Change a value first.")
        require_new(path)
        write_new(path, text)
        self._saved[text] = path
        return ActionResponse(f"Saved {path}.")

    def _methodology(self) -> Methodology:
        """Return the rules in use. Raise NotFoundError in a blind review, which does not have this screen."""
        if self._review.is_blind:
            raise NotFoundError("A blind review has no rules screen.")
        return self._frame.session.state.methodology

    def _edited_rules(self, edits: Edits) -> Methodology:
        """Return the rules in use with the edits applied, or raise InvalidFieldsError.

        Raise ConflictError if the edits were made to other rules.
        """
        form = RuleForm(self._methodology())
        if edits.version != self._review.rules_version:
            raise ConflictError("The rules’ files have just changed. Look at the effect again, and then save.")
        return form.apply(form.read_edits(edits.fields))

    def _config_text(self, rules: Methodology) -> str:
        return tomli_w.dumps(config_for(rules, self._methodology(), self._review.subject.config_table))

    def _effects_view(self, rules: Methodology) -> EffectsView:
        """Return the view of what these rules would change."""
        state, config = self._frame.session.state, self._config_text(rules)
        effects = effects_of_rules(rules, state.methodology, state.entries, state.entry_under)
        terms, saved_as = Terms(rules.scoring), self._saved.get(config)
        return EffectsView(
            effects=effects,
            is_edited=rules.values != state.methodology.values,
            baseline=self._baseline(),
            outcome_counts=[(terms.label(name), number) for name, number in effects.changes_by_outcome.items()],
            listed=effects.outcome_changes[:_CHANGES_LISTED],
            combinations=combinations_in_words(effects.combinations, rules),
            config=config,
            saved_as=saved_as,
            command=self._command(saved_as) if saved_as else "",
        )

    def _baseline(self) -> str:
        """Return a phrase that names the rules in use, and says if the result under review was made with others."""
        current, subject, last = self._methodology(), self._review.subject, self._frame.session.state.start.last
        spec = current.spec
        parts = [f"{spec.label} as its files now stand" if spec.source else f"the spec that {subject.path.name} holds"]
        if subject.config_file:
            parts.append(f"with {subject.config_file}")
        elif last and config_for(current, current, {}):
            parts.append(f"with the settings of {subject.path.name}")
        is_other = last and last.methodology.profile_rules != current.profile_rules
        return ", ".join(parts) + (f". {subject.path.name} was made with other rules" if is_other else "")

    def _command(self, config: Path) -> str:
        """Return the command that makes a result from this config and the review's acts."""
        session = self._frame.session
        ratings = ["--ratings", session.log_path] if session.state.active_acts else []
        output = self._frame.unused_file_name("rescored", ".json", folder=Path())
        return command_line(*self._review.subject.command, "--config", config, *ratings, "--output", output)
