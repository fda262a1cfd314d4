"""Explain in words how ratings become a score and a band, both as general rules and for one item."""
