"""A spec's `[criteria]`: reading them, their faults, and what a config may change."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from engine.domain.criteria import NOT_APPLICABLE, UNKNOWN, Criterion, Group, Level, Scale
from engine.expressions.names import Choices, RankedChoices
from engine.expressions.parsing import canonical
from engine.spec.base import reflowed
from engine.spec.keys.rubric import CriterionKeys, GroupKeys, LevelKeys, PlacedCriterion
from engine.spec.schemas import record
from engine.trees import KeyPath, Tree, dotted, overlay, unflatten

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")


def read_criterion(placed: PlacedCriterion) -> Criterion:
    """Return the Criterion that a `[criteria]` table defines, with a default label and direction where it has none."""
    keys = placed.keys
    return Criterion(
        key=placed.key,
        group=placed.group,
        label=keys.label or _as_label(placed.key),
        levels=_read_levels(keys),
        note=reflowed(keys.note),
        scale=keys.scale,
        allow=tuple(keys.allow),
        when=keys.when,
        direction=keys.direction or ("up" if keys.scale is Scale.ORDINAL else "none"),
    )


def _read_levels(criterion: CriterionKeys) -> tuple[Level, ...]:
    """Return a criterion's levels. A list is numbered from 0.

    If a TOML table's keys are all whole numbers, they become integers, and are sorted on an ordinal scale.
    """
    given = criterion.levels
    if isinstance(given, list):
        return tuple(_read_level(number, part) for number, part in enumerate(given))
    if not all(map(_WHOLE_NUMBER.fullmatch, given)):
        return tuple(_read_level(key, part) for key, part in given.items())
    keys = sorted(given, key=int) if criterion.scale is Scale.ORDINAL else given
    return tuple(_read_level(int(key), given[key]) for key in keys)


def _read_level(key: int | str, given: str | LevelKeys) -> Level:
    if isinstance(given, str):
        return Level(key, reflowed(given))
    return Level(key, reflowed(given.text), reflowed(given.label), given.value)


def _as_label(key: str) -> str:
    """Return the default label for a key: `blast_radius` gives `Blast radius`."""
    return key.replace("_", " ").capitalize()


def in_groups(criteria: Sequence[Criterion], wording: Mapping[str, GroupKeys]) -> list[Group]:
    """Return the criteria in their groups, in order. Each run of ungrouped ones is a group with no key or label."""
    groups = []
    for key, members in groupby(criteria, key=lambda criterion: criterion.group):
        given = wording.get(key, GroupKeys())
        groups.append(Group(key, given.label or _as_label(key), given.description, tuple(members)))
    return groups


def has_values(criterion: Criterion) -> bool:
    """Return whether any of a criterion's levels has a `value`."""
    return any(level.value is not None for level in criterion.levels)


def spoken(text: object) -> str:
    """Normalise a level's key or label for matching: `Not_Met.` becomes `not met`.

    Case, extra spaces and a final full stop are dropped, and `_` or `-` between letters becomes a space.
    """
    return re.sub(
        r"(?<=[^\W\d])[_-](?=[^\W\d])", " ", " ".join(str(text).casefold().replace("–", "-").split())
    ).removesuffix(".")


def choices_of(criterion: Criterion) -> Choices:
    """Return the answers that an expression may compare a criterion with."""
    return (RankedChoices if criterion.scale is Scale.ORDINAL else Choices)(criterion.answers)


def criterion_problems(criterion: Criterion) -> Iterator[tuple[str, str]]:
    """Yield each fault in a criterion's levels and direction, as a dotted key and a message."""
    key, levels = dotted(("criteria", *criterion.path)), criterion.levels
    for word in (UNKNOWN, NOT_APPLICABLE):
        if any(spoken(word) in (spoken(level.key), spoken(level.label)) for level in levels):
            yield f"{key}.levels", f"'{word}' cannot be a level. Remove it, and write allow = [\"{word}\"]."
    names = Counter(name for level in levels for name in {spoken(level.key), spoken(level.name)})
    for name in (name for name, uses in names.items() if uses > 1):
        yield f"{key}.levels", f"two levels answer to '{name}', since case and spacing do not count. Rename one."
    for level in levels:
        if str(level.key) in ("", "*") or re.search(r"[;|\n]|^\s|\s$", str(level.key)):
            yield f"{key}.levels", f"{level.key!r} cannot be a key. Leave out ';', '|', a lone '*' and outer spaces."
        if has_values(criterion) and level.value is None:
            yield f"{key}.levels.{level.key}", "has no value, though another level has. Give each one, or none."
    if (
        all(re.match(rf"{number}(?![\d,%-]|\.\d)", each.text) for number, each in enumerate(levels, 1))
        and levels[0].key == 0
    ):
        yield f"{key}.levels", 'a list is numbered from 0, but these count from 1. Write levels = { 1 = "…", 2 = "…" }.'
    if criterion.scale is not Scale.ORDINAL and criterion.direction != "none":
        yield f"{key}.direction", f"a {criterion.scale} scale has no higher and lower. Remove it."


def values_schema(criteria: Sequence[Criterion]) -> Tree:
    """Return the schemas of the keys under a config's `criteria`, which set levels' values. It is empty without any."""
    schema: Tree = {}
    for criterion in filter(has_values, criteria):
        levels = {str(level.key): record({"value": {"default": level.value}}) for level in criterion.levels}
        own = record({"levels": record(levels)})
        schema = overlay(schema, unflatten({_schema_path(criterion): own}))
    for group in (criterion.group for criterion in criteria if criterion.group in schema):
        schema[group] = record(schema[group]["properties"])
    return schema


def _schema_path(criterion: Criterion) -> KeyPath:
    """Return the keys that lead to a criterion's schema in what `values_schema` returns."""
    return (criterion.group, "properties", criterion.key) if criterion.group else (criterion.key,)


def with_values(criterion: Criterion, configured: Tree) -> Criterion:
    """Return the criterion with the level values in `configured`, which is a config's `criteria` table."""
    if not has_values(criterion):
        return criterion
    given = criterion.cell_in(configured)["levels"]
    return replace(
        criterion, levels=tuple(replace(each, value=given[str(each.key)]["value"]) for each in criterion.levels)
    )


def criterion_rules(criterion: Criterion) -> Tree:
    """Return the parts of a criterion that decide the profile (see `Config.profile`).

    `scale`, `allow` and `when` are left out at their defaults, and plain levels are a list of texts, so that a spec can
    move to a later format and stay published.
    """
    levels: list[str] | Tree = [level.text for level in criterion.levels]
    order = []
    is_plain = criterion.level_keys == list(range(len(levels))) and not has_values(criterion)
    if not is_plain or any(level.label for level in criterion.levels):
        levels = {
            str(each.key): {"text": each.text, "label": each.label, "value": each.value} for each in criterion.levels
        }
        order = criterion.level_keys if criterion.scale is Scale.ORDINAL and not criterion.is_numbered else []
    more = {
        "order": order,
        "scale": criterion.scale.value if criterion.scale is not Scale.ORDINAL else None,
        "allow": sorted(criterion.allow),
        "when": criterion.when and canonical(criterion.when),
    }
    rules = {"group": criterion.group, "label": criterion.label, "levels": levels, "note": criterion.note}
    return rules | {key: value for key, value in more.items() if value}
