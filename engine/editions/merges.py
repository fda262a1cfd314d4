"""Follow merges to the item that they end on."""

from collections.abc import Mapping

from engine.domain.outcomes import Entry
from engine.errors import quote, suggest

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
