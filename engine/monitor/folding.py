"""Fold ledgers into counts. Formulas then run on a few cases, not on each line."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

from engine.errors import count, first_few
from engine.monitor.records import Reader
from engine.spec.ledger import Case, Ledger, Source

_Cell = tuple[Any, ...]
"""What is kept of a record: its outcome, its joins' outcomes, its groups, and whether it is in the window."""

_WORD = re.compile(r"[a-z_]{1,24}")
_FIRST_MILLISECONDS = 1e11  # as seconds, this would be the year 5138


@dataclass
class FileCounts:
    name: str
    read: int = 0
    counted: int = 0
    superseded: int = 0
    skipped: int = 0
    unknown: int = 0
    earlier: int = 0
    undated: int = 0


@dataclass
class Fold:
    cases: Counter[Case] = field(default_factory=Counter)
    groups: dict[str, dict[str | None, Counter[Case]]] = field(default_factory=dict)
    files: list[FileCounts] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def fold(ledger: Ledger, folder: Path, since: date | None) -> Fold:
    total = Fold()
    joinable = {join["source"] for source in ledger.sources.values() for join in source.joins.values()}
    tables: dict[str, dict[Any, _Cell]] = {}
    for source in ledger.sources.values():
        total.files.append(FileCounts(source.file))
        tables[source.name] = _read(ledger, source, folder, since, tables, total)
        _tally(ledger, source, Counter(tables[source.name].values()), total)
        if source.name not in joinable:
            del tables[source.name]
    return total


def _read(
    ledger: Ledger, source: Source, folder: Path, since: date | None, tables: dict[str, dict[Any, _Cell]], total: Fold
) -> dict[Any, _Cell]:
    """Each key's cell. The work is done a column at a time, which keeps the loops out of Python."""
    joined, counts = ledger.joined(source), total.files[-1]
    own_groups = [name for name in source.groups.values() if name.partition(".")[0] not in joined]
    links = [join["by"] for join in source.joins.values()]
    reader = Reader(
        source, [source.outcome, *source.key, *source.identity, *links, *own_groups, *([source.date] if since else [])]
    )
    identity = source.identity or source.key
    nameless = (None,) * len(identity) if len(identity) > 1 else None
    latest: dict[Any, _Cell] = {}
    pool: dict[_Cell, _Cell] = {}
    for records in reader.batches(folder / source.file):
        others = {}
        for (name, other), link in zip(joined.items(), links, strict=True):
            absent = (None,) * (1 + len(other.joins) + len(other.groups))
            others[name] = list(map(tables[other.name].get, map(reader.getter(link), records), repeat(absent)))
        columns: list[Iterable[Any]] = [map(reader.getter(source.outcome), records)]
        columns += [map(itemgetter(0), cells) for cells in others.values()]
        for origin in source.groups.values():
            join, _, group = origin.partition(".")
            if join in joined:
                position = 1 + len(joined[join].joins) + list(joined[join].groups).index(group)
                columns.append(map(itemgetter(position), others[join]))
            else:
                columns.append(map(reader.getter(origin), records))
        columns.append(
            map(_is_since, map(reader.getter(source.date), records), repeat(since)) if since else repeat(True)
        )
        cells = list(zip(*columns, strict=False))
        shared = map(pool.setdefault, cells, cells)
        keys = list(map(reader.getter(*source.key), records))
        if None in map(reader.getter(identity[0]), records):
            names = map(reader.getter(*identity), records)
            keys = [object() if name == nameless else key for key, name in zip(keys, names, strict=True)]
        if ledger.data["repeated_key"] == "last":
            latest.update(zip(keys, shared, strict=True))
        else:
            deque(map(latest.setdefault, keys, shared), maxlen=0)
        counts.read += len(records)
    counts.superseded, counts.skipped = counts.read - len(latest), reader.skipped
    if reader.skipped:
        lines = ", ".join(f"{source.file}:{number}" for number in reader.skipped_lines)
        more = " and more" if reader.skipped > len(reader.skipped_lines) else ""
        total.remarks.append(f"Skipped {count(reader.skipped, 'line')} that held no JSON object: {lines}{more}.")
    return latest


def _tally(ledger: Ledger, source: Source, cells: Counter[_Cell], total: Fold) -> None:
    counts, width = total.files[-1], 1 + len(source.joins)
    known = [other.outcomes for other in (source, *ledger.joined(source).values())]
    groups = [
        (width + index, total.groups.setdefault(name, defaultdict(Counter))) for index, name in enumerate(source.groups)
    ]
    by_outcomes: dict[_Cell, list[tuple[_Cell, int]]] = defaultdict(list)
    for cell, amount in cells.items():
        if cell[-1]:
            by_outcomes[cell[:width]].append((cell, amount))
        elif cell[-1] is None:
            counts.undated += amount
        else:
            counts.earlier += amount
    strange = set()
    for outcomes, members in by_outcomes.items():
        case = (source.name, *(word if word in words else None for word, words in zip(outcomes, known, strict=True)))
        amount = sum(map(itemgetter(1), members))
        total.cases[case] += amount
        counts.counted += amount
        if case[1] is None:
            counts.unknown += amount
            # Only a plain word is repeated: anything else might be a secret in the wrong field.
            strange.add(f"`{outcomes[0]}`" if _WORD.fullmatch(outcomes[0] or "") else "one not shown")
        for position, group in groups:
            for cell, amount in members:
                group[cell[position]][case] += amount
    if strange:
        records = f"{count(counts.unknown, 'record')} with an unknown {source.outcome}"
        total.remarks.append(f"{source.file} has {records}: {first_few(sorted(strange))}.")


def _is_since(stamp: str | None, since: date) -> bool | None:
    """None if the record has no readable date. A time with a zone counts by its day in UTC."""
    try:
        text = (stamp or "").strip()
        if len(text) > len("YYYYMMDD") and text.replace(".", "", 1).isdigit():
            seconds = float(text)
            moment = datetime.fromtimestamp(seconds / 1000 if seconds >= _FIRST_MILLISECONDS else seconds, UTC)
        else:
            moment = datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).date() >= since
    except (ValueError, OverflowError, OSError):
        return None
