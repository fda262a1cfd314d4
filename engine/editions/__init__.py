"""Pure functions from an item's records to its outcome, and from outcomes to an edition.

Running and rescoring only add records, such as ratings, decisions and edits. All else is derived from those, here. An
`Entry` is an item together with its outcome.
"""
