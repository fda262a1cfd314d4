"""The keys of a spec's TOML files, as types. A test checks that the JSON Schemas in spec/schemas have the same keys.

The schemas add each key's limits and its description. The types have no limits, so that a spec with one bad value
can still be searched for its other faults.
"""
