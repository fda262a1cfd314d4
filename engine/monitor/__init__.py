"""Turn ledgers into metrics and a verdict, and those into an article, a log entry and a notice.

A ledger is a file with one JSON record on each line, and a source is the spec's `[sources.NAME]` table that describes
one. In this package, an outcome is the value of the record's field that the source's `outcome` names.

Each record that counts is an interaction. A case is all that a formula can see of an interaction: its source, its
outcome, and the outcomes of the records that it joins. To fold the ledgers is to count how often each case occurs, so
that formulas run once for each case and never on a line.
"""
