"""The ways in which specs of an earlier format behave differently."""

from msgspec import Struct


class Dialect(Struct, frozen=True):
    """The options that keep an older spec working as it did. The present format has all of them off.

    `engine/spec/formats` sets them as a spec loads, so that no other code needs to know the format.
    """

    fixed_files: bool = False
    """Each key of the spec has one file in which it must stand."""
    basic_expressions: bool = False
    """A formula reads criteria only through their groups, and only the formulas above it. Words are plain text,
    which compares by the alphabet. Prompts get no `fields` variable."""
    numbered_levels: bool = False
    """Levels have no names and criteria have no direction, so an answer is read and shown as a bare number."""
    scores_everything: bool = False
    """Every combination of answers is scored, even one that a rule forbids. The maximum is always a number, and
    comes from a search if it cannot be proved."""
    strict_json: bool = False
    """In a JSON file of items or ratings, an id must be text, and no other key may stand beside the records."""
    brief_output: bool = False
    """Pages and sheets show the score and the band but no other derived value, and call a draft `custom`."""
