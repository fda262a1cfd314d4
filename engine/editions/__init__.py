"""Pure functions from an item's records to its outcome, and from outcomes to an edition.

Running and rescoring only add records. All else is derived from those, here.
"""
