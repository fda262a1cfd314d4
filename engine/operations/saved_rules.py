"""Work out which spec and config apply when a saved result is scored again."""

from msgspec import convert, to_builtins
from msgspec.structs import replace

from engine.domain.criteria import Criterion
from engine.domain.items import Item
from engine.editions.staleness import has_text_moved, level_wording, reworded_keys
from engine.errors import Notice, RubricateError, first_few
from engine.options import Option
from engine.spec.base import Spec
from engine.spec.changes import beyond_wording, changes_between
from engine.spec.config import ConfigFile
from engine.spec.configs.layout import config_table
from engine.spec.configs.parts import ModelConfig, RubricConfig, RuleConfig, StageModel, merged
from engine.spec.configs.schema import COLUMNS
from engine.spec.loading import load_spec
from engine.spec.methodology import Methodology
from engine.spec.models import SchemaMismatchError
from engine.spec.rubric import Rubric
from engine.spec.shipped import shipped_names
from engine.spec.stages import Stage
from engine.trees import dotted, flatten, restricted


def current_spec(saved: Methodology, notice: Notice) -> Spec:
    """Return the spec to go on with: the installed version of a shipped spec, and otherwise the result's own copy.

    If the installed version is a later revision that differs only in wording, keep the result's copy and say so.
    """
    spec = saved.spec
    if not (spec.shipped and spec.name in shipped_names()):
        return spec
    current = load_spec(spec.name)
    if current.about.revision > spec.about.revision and _differs_only_in_wording(spec, current):
        # The numbers are the same, and the ratings stay beside the words that they were given for.
        notice(
            f"the result keeps the wording of revision {spec.about.revision}, under which it was rated. "
            f"{Option.SPEC} {spec.name} would give it that of revision {current.about.revision}."
        )
        return spec
    return current


def _differs_only_in_wording(earlier: Spec, later: Spec) -> bool:
    return not beyond_wording(
        changes_between(earlier.profile_rules(earlier.defaults), later.profile_rules(later.defaults))
    )


def note_dropped_rules(file: ConfigFile, saved: Methodology, notice: Notice) -> None:
    """Tell the user which of the result's custom rules a new config omits, and so resets to the spec's values."""
    custom = config_table(RubricConfig(saved.custom_rules))
    if dropped := flatten(custom).keys() - flatten(file.table).keys():
        notice(f"{file.label} does not set {first_few(sorted(map(dotted, dropped)))}, so the spec's values apply.")


def carried_over(
    saved: Methodology, spec: Spec, file: ConfigFile | None, source: str = "the result's config"
) -> Methodology:
    """Return the methodology under which to rescore a result. `source` names the result in errors.

    A config's rules replace the result's custom rules. The models and the connection stay as they were, since they tell
    how the replies were bought. The config can only fill gaps in them, such as the model of a new stage.
    """
    rubric, kept = Rubric.require(spec), saved.outside_profile
    if file is None:
        kept = fitted_to(rubric, replace(kept, rules=merged(kept.rules, saved.custom_rules)))
        return Methodology.configured(rubric, kept, source)
    kept = fitted_to(rubric, kept)
    given = Methodology.configured(rubric, RubricConfig(replace(kept.rules, columns=None)), source, file).chosen
    rules = given.rules if given.rules.columns is not None else replace(given.rules, columns=kept.rules.columns)
    return Methodology.configured(rubric, replace(_fill_stage_settings(kept, given, rubric), rules=rules), file.label)


def _fill_stage_settings(kept: RubricConfig, given: RubricConfig, rubric: Rubric) -> RubricConfig:
    """Return the result's config (`kept`), with the gaps in its stages' settings filled from a new config (`given`).

    A new stage takes all of its settings and its address from `given`. An existing stage takes only those that it
    lacks, such as `web_search`, and never `provider`, `temperature`, `seed`, `extra_body` or `panel`.
    """
    stages, servers = dict(kept.models.stages), kept.connection.servers
    for name, own in given.models.stages.items():
        if name in stages:
            gained = replace(own, provider=None, temperature=None, seed=None, extra_body=None, panel=None)
            stages[name] = merged(gained, stages[name])
        else:
            stages[name] = own
    new = given.connection.servers
    addresses = {name: url for name, url in new.stages.items() if name not in kept.models.stages}
    members = servers.members if rubric.rating_stage.name in kept.models.stages else new.members
    servers = replace(servers, stages={**servers.stages, **addresses}, members=members)
    return replace(kept, models=replace(kept.models, stages=stages)).with_servers(servers)


def fitted_to(rubric: Rubric, config: RubricConfig) -> RubricConfig:
    """Return a config without the keys that this rubric does not have, since it may have been made for another."""
    free_keys, models, connection = rubric.optional_keys, config.models, config.connection
    rules = convert(restricted(to_builtins(config.rules), to=to_builtins(rubric.default_rules)), RuleConfig)
    stages = {each.name: _fitted_stage(each, own) for each in rubric.stages if (own := models.stages.get(each.name))}
    addresses = {name: url for name, url in connection.servers.stages.items() if name in rubric.keys.stages}
    servers = replace(connection.servers, stages=addresses)
    if "providers" not in free_keys:
        connection, servers = replace(connection, providers=None), replace(servers, providers={})
    return RubricConfig(
        replace(rules, columns=config.rules.columns if COLUMNS in free_keys else None),
        ModelConfig(
            provider=models.provider if "provider" in free_keys else None,
            model=models.model if "model" in free_keys else None,
            stages=stages,
        ),
        replace(connection, servers=servers),
    )


def _fitted_stage(stage: Stage, model: StageModel) -> StageModel:
    """Return a stage's settings, dropping web search's if it does not search, and rating's if it does not rate."""
    if not stage.search:
        model = replace(model, web_search=None, web_search_context_size=None, max_tool_calls=None)
    return model if stage.rates else replace(model, quote_evidence=None, panel=None)


def check_criteria(saved: Methodology, methodology: Methodology, notice: Notice) -> None:
    """Tell the user of criteria whose levels were moved, reordered or reworded since `saved`, or whose scale changed.

    Raise if the two specs take their checklists from different fields, or share neither a criterion nor a checklist.
    """
    old, new = saved.spec.checklist, methodology.spec.checklist
    if old and new and (old.field, old.text) != (new.field, new.text):
        cause = f"the result's ratings are of {old.field}[].{old.text}, not of {new.field}[].{new.text}"
        raise RubricateError(f"{methodology.spec.place('checklist')}: {cause}. Use `run` to rate those.")
    before = {criterion.key: level_wording(criterion) for criterion in saved.spec.criteria}
    shared = [criterion for criterion in methodology.spec.criteria if criterion.key in before]
    if not shared and not (old and new):
        raise RubricateError(f"{methodology.spec.label}: shares no criterion with the result. Check {Option.SPEC}.")
    if moved := [
        criterion.key for criterion in shared if has_text_moved(before[criterion.key], level_wording(criterion))
    ]:
        notice(f"levels of {first_few(moved)} have moved to other keys. A rating keeps its key, so rate those again.")
    if rescaled := [each.key for each in shared if not _ranks_alike(saved.scoring.by_key[each.key], each)]:
        notice(f"the scale or order of {first_few(rescaled)} has changed, and with it any consensus of repeats.")
    if reworded := reworded_keys(saved.spec.criteria, shared):
        notice(f"the levels of {first_few(reworded)} have changed since they were rated. Those are kept and flagged.")


def _ranks_alike(before: Criterion, after: Criterion) -> bool:
    """Return whether two versions of a criterion have the same scale, and order their shared levels in the same way."""
    ranks = [rank for key in after.level_keys if (rank := before.rank(key)) is not None]
    return before.scale is after.scale and ranks == sorted(ranks)


def refitted_items(saved: list[Item], made_under: Methodology, methodology: Methodology) -> list[Item]:
    """Return a result's items validated against this spec's item schema, with their ids taken from its id field.

    Raise if one does not fit. If the schema and the id field are unchanged, the items are returned as they are.
    """
    rubric, earlier = methodology.spec, made_under.spec
    if (rubric.item_validator.schema, rubric.items.id) == (earlier.item_validator.schema, earlier.items.id):
        return saved
    items = []
    for item in saved:
        try:
            fields = rubric.item_validator.validate(item.fields)
        except SchemaMismatchError as error:
            raise RubricateError(f"{item.id}: does not fit {rubric.label}: {error}") from None
        items.append(replace(item, id=fields[rubric.items.id], fields=fields))
    return items
