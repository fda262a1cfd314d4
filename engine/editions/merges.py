"""Follow merges to the item that they end on, and tell which items may still need one."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from engine.domain.outcomes import Entry
from engine.errors import quote, suggest
from engine.spec.methodology import Methodology

_MAX_SUGGESTIONS = 5


class Merges:
    """Where the merged items among some entries have gone. `entries` are by id."""

    def __init__(self, entries: Mapping[str, Entry]) -> None:
        self._entries, self._remedies = entries, dict[str, str]()
        into = {
            item_id: decision.into
            for item_id, entry in entries.items()
            if (decision := entry.outcome.current.withdrawal) and decision.into
        }
        ends: dict[str, str] = {}
        for item_id in into:
            passed: set[str] = set()
            while item_id in into and item_id not in ends and item_id not in passed:
                passed.add(item_id)
                item_id = into[item_id]
            ends |= dict.fromkeys(passed, ends.get(item_id, item_id))  # so that no step is followed twice
        self.targets = {item_id: ends[item_id] for item_id in into}
        """Each merged item has the id that its merges end on: C, if A went into B and B into C, or one in a cycle."""

    def fault(self, item_id: str, *, may_be_withdrawn: bool = False) -> str:
        """Return why a merged item's merge is not allowed, with a remedy, or "" if it is allowed.

        The final target must be known and not in a cycle. It must not be withdrawn either, unless `may_be_withdrawn`.
        """
        target = self.targets[item_id]
        if target not in self._entries:
            if target not in self._remedies:
                may_suggest = len(self._remedies) < _MAX_SUGGESTIONS  # each suggestion searches all of the ids
                self._remedies[target] = suggest(target, self._entries) if may_suggest else "Correct it."
            return f"cannot merge into {quote(target)}, which is unknown. {self._remedies[target]}"
        if (decision := self._entries[target].outcome.current.withdrawal) is None:
            return ""
        if decision.into:
            cause = f"this merge leads back to {quote(target)}, so none of the merged items would count"
            return f"{cause}. Merge into the item that is to stay."
        if may_be_withdrawn:
            return ""
        remedy = f"Restore that item, or {decision.act} this one too."
        return f"cannot merge into {quote(target)}, which is withdrawn. {remedy}"


def with_same_events(
    entries: Mapping[str, Entry], methodology: Methodology, only: Iterable[str] | None = None
) -> dict[str, Entry]:
    """Return the entries, by id, with each outcome's `same_event_as` as it stands among these entries.

    A candidate that has been merged gives way to the item that it went into, and so may be the item itself. If
    `only` gives some ids, the other entries are returned as they are.
    """
    targets, flagged = Merges(entries).targets, dict(entries)
    for item_id in entries if only is None else only:
        if (entry := entries[item_id]).item.same_event_as:
            outcome = entry.outcome
            is_decided = outcome.current.is_told_apart or outcome.current.withdrawal or outcome.is_excluded_by_gate
            candidates = entry.item.same_event_as if methodology.finds_same_events and not is_decided else ()
            ends = dict.fromkeys(targets.get(each, each) for each in candidates)
            others = tuple(each for each in ends if each != item_id and each in entries)
            flagged[item_id] = Entry(entry.item, replace(outcome, same_event_as=others))
    return flagged
