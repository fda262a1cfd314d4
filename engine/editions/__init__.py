"""Work out an item's outcome from its history, and an edition from outcomes, with no file and no model.

Running and rescoring only add events, such as replies and corrections. All else is derived from those, here. An
`Entry` is an item together with its outcome.
"""
