"""Fold ledgers into counts of cases, so that formulas run on a few cases and not on each line."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from engine.errors import count, first_few
from engine.monitor.tables import LedgerTable
from engine.monitor.window import Window
from engine.spec.ledger import Case, Ledger, LedgerSource, Outcome, as_text

_WORD = re.compile(r"[a-z_]{1,24}")
_REASONS = "(reasons)"  # they are counted as one more group, under a name that no spec can give


class FileCounts(Struct, frozen=True):
    """What became of one ledger's lines. Templates read these fields by name."""

    name: str
    read: int = 0
    counted: int = 0
    superseded: int = 0
    skipped: int = 0
    left_out: int = 0
    """This counts the records that the source's `where` does not admit."""
    unknown: int = 0
    """This counts the interactions whose outcome the spec does not list. They are among the counted."""
    earlier: int = 0
    """This counts the interactions that are dated before the window."""
    undated: int = 0
    later: int = 0
    """This counts the records that are dated after the window. They are not among those `read`."""
    counts_later_records: bool = False
    """There is no window, and some records are dated after the run's day."""

    @property
    def is_unreadable(self) -> bool:
        """Return whether the file has lines, none of which holds a record."""
        return self.skipped > 0 and not (self.read or self.left_out or self.later)


class Fold(Struct, frozen=True):
    """How often each case occurs in the ledgers, with an account of each file."""

    cases: Counter[Case] = field(default_factory=Counter)
    groups: dict[str, dict[str | None, Counter[Case]]] = field(default_factory=dict)
    """This holds the same counts for each group, such as `agent`, and for each of its members."""
    files: list[FileCounts] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """These sentences tell the reader what could not be read or understood."""
    reasons: dict[str | None, Counter[Case]] = field(default_factory=dict)
    """This holds the counts for each reason that a record gives, if reasons were read."""


def fold(ledger: Ledger, folder: Path, window: Window, *, reads_reasons: bool = False) -> Fold:
    """Read each source's ledger from the folder, and count its cases.

    If the window has a start, only the records dated within it count, so undated ones do not.
    """
    total = Fold()
    joined_later = {join.source for source in ledger.sources.values() for join in source.joins.values()}
    earlier: dict[str, LedgerTable] = {}
    for source in ledger.sources.values():
        if reads_reasons and source.reason:
            source = replace(source, groups=source.groups | {_REASONS: source.reason})
        table = LedgerTable(source, earlier, window, keep_last=ledger.keys.repeated_key == "last")
        table.read(folder)
        _add_table(ledger, source, table, total)
        if source.name in joined_later:
            earlier[source.name] = table
    total.reasons.update(total.groups.pop(_REASONS, {}))
    for counts in (counts for counts in total.files if counts.later):
        total.remarks.append(
            f"{counts.name} has {count(counts.later, 'record')} dated after {window.today}, not counted."
        )
    return total


def _add_table(ledger: Ledger, source: LedgerSource, table: LedgerTable, total: Fold) -> None:
    """Add one source's cases to the fold, overall and for each member of its groups, and add its FileCounts."""
    own_outcomes = Counter[Outcome]()
    for group in source.groups:
        total.groups.setdefault(group, defaultdict(Counter))
    for outcomes, rows in table.counted_rows().items():
        case = ledger.case_of(source, *outcomes)
        total.cases[case] += len(rows)
        own_outcomes[outcomes[0]] += len(rows)
        for group in source.groups:
            for member, amount in table.members(group, rows).items():
                total.groups[group][as_text(member)][case] += amount
    _add_file_counts(source, table, own_outcomes, total)


def _add_file_counts(source: LedgerSource, table: LedgerTable, outcomes: Counter[Outcome], total: Fold) -> None:
    """Add a source's FileCounts to the fold, with remarks on skipped lines and on outcomes that the spec lacks."""
    unknown = Counter({outcome: amount for outcome, amount in outcomes.items() if outcome not in source.outcomes})
    earlier, undated = table.outside_window()
    counts = FileCounts(
        source.file,
        read=table.row_count,
        counted=outcomes.total(),
        superseded=table.superseded,
        skipped=table.reader.skipped.total(),
        left_out=table.reader.left_out,
        unknown=unknown.total(),
        earlier=earlier,
        undated=undated,
        later=table.later,
        counts_later_records=table.counts_later_records,
    )
    total.files.append(counts)
    total.remarks.extend(table.reader.remarks())
    if unknown:
        records = f"{count(counts.unknown, 'record')} with an unknown {source.outcome}"
        total.remarks.append(f"{source.file} has {records}: {first_few(sorted(set(map(_shown_outcome, unknown))))}.")


def _shown_outcome(outcome: object) -> str:
    """Quote a record's unknown outcome if it is a short lower-case word. Hide any other, as it may be a secret."""
    return f"`{outcome}`" if _WORD.fullmatch(as_text(outcome) or "") else "a value that is blank or not a plain word"
