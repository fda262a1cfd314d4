"""Pure functions from an item's history to its outcome, and from outcomes to an edition.

Running and rescoring only add events, such as replies and corrections. All else is derived from those, here. An
`Entry` is an item together with its outcome.
"""
