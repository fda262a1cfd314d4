"""Put entries in order, run the clock over them, and lay them out as the spec's result."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from engine.config import Config, configure
from engine.errors import RubricateError
from engine.expressions.functions import plain
from engine.results.entry import Entry
from engine.results.samples import note_stability
from engine.scoring.clock import advance, evidence_pressure_percent, remaining_seconds
from engine.scoring.labels import FORMATTERS
from engine.spec.settings import ADDITIONS
from engine.trees import Tree, flatten, unflatten
from engine.version import __version__

PROVENANCE_FORMAT = 1


@dataclass
class Result:
    config: Config
    entries: list[Entry]
    prompt_hashes: dict[str, str]
    profile: str
    generated_at: str
    notes: Tree = field(default_factory=dict)
    """The provenance that concerns the whole run."""

    @property
    def complete(self) -> bool:
        return not any(entry.error for entry in self.entries)

    @property
    def scored(self) -> list[tuple[Entry, Tree]]:
        return [(entry, entry.calculation) for entry in self.entries if entry.calculation]

    def id_of(self, entry: Entry) -> str:
        return str(entry.item[self.config.rubric.items.id])

    def clock_reading(self) -> Tree:
        """Where the clock ends; empty for a methodology without one."""
        if not (clock := self.config.clock):
            return {}
        score = self.config.scoring.score_field
        points = clock.initial_evidence_points + sum(calculation[score] for _, calculation in self.scored)
        return {
            "cumulative_points": points,
            "remaining_seconds": remaining_seconds(points, clock),
            "evidence_pressure_percent": evidence_pressure_percent(points, clock),
        }

    def document(self) -> Tree:
        rubric = self.config.rubric
        properties = rubric.result_schema["properties"]
        fields = properties[rubric.result_names["records"]]["items"]["properties"]
        facts = self.clock_reading() | {
            "methodology_version": rubric.data["version"],
            "effective_date": rubric.data["effective_date"],
            "methodology_profile": self.profile,
            "generated_at": self.generated_at,
            "config": self._config_in_use(),
            "prompt_sha256": self.prompt_hashes,
            "complete": self.complete,
            "records": [self._record(entry, fields) for entry in self.entries],
            "provenance": self._provenance(),
        }
        return {name: properties[name].get("const", facts.get(fact)) for fact, name in rubric.result_names.items()}

    def _record(self, entry: Entry, fields: Tree) -> Tree:
        values = entry.outputs | {
            self.config.rubric.items.singular: entry.item,
            "status": entry.status(self.config.rubric),
            "calculation": entry.calculation,
            "runs": entry.runs,
            "error": entry.error,
        }
        return {name: values.get(name) for name in fields}

    def _config_in_use(self) -> Tree:
        values = flatten(self.config.values).items()
        return unflatten({k: v for k, v in values if k[0] == "scoring" or (k[-1], v) not in ADDITIONS})

    def _provenance(self) -> Tree:
        spec = self.config.spec
        at_defaults = configure(spec, {})
        return {
            "format": PROVENANCE_FORMAT,
            "engine": f"rubricate {__version__}",
            **self.notes,
            "items": {self.id_of(entry): entry.notes for entry in self.entries if entry.notes},
            "methodology": {
                "name": spec.name,
                "shipped": spec.shipped,
                "documents": spec.documents,
                "released": at_defaults.profile == "published",
            },
        }


def assemble(config: Config, entries: list[Entry], prompt_hashes: dict[str, str], notes: Tree) -> Result:
    items = config.rubric.items
    ordered = sorted(entries, key=lambda entry: [entry.item[name] for name in [*items.order, items.id]])
    points = config.clock.initial_evidence_points if config.clock else 0
    for entry in ordered:
        if config.clock and entry.calculation:
            try:
                step = advance(points, entry.calculation[config.scoring.score_field], config.clock)
                entry.calculation["clock"], points = step, step["cumulative_points_after"]
            except ValueError as error:
                entry.calculation, entry.error = None, f"calculation: {error}. Lower the starting points."
        _attach(config, entry)
    notes = {key: value for key, value in notes.items() if key != "reliability"}
    if reliability := note_stability(config, ordered):
        notes["reliability"] = reliability
    now = datetime.now(UTC).isoformat().replace("+00:00", "Z")
    return Result(config, ordered, prompt_hashes, config.profile, now, notes)


def _attach(config: Config, entry: Entry) -> None:
    """Add the fields that code derives. Prose that cannot have them is held in the provenance."""
    for stage in config.rubric.later_stages:
        if (output := entry.outputs.get(stage.output)) is None:
            continue
        if entry.calculation:
            scope = entry.scope(config) | FORMATTERS
            try:
                entry.outputs[stage.output] = output | {k: plain(value(scope)) for k, value in stage.attach.items()}
                continue
            except RubricateError as error:
                entry.error = f"{stage.name}: {error}"
        entry.notes.setdefault("held", {})[stage.output] = entry.outputs.pop(stage.output)
