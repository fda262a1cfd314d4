"""Read supplied ratings: from a row for each item, a row for each rating, or a review's log.

The layouts that Rubricate also writes are here too: a sheet's columns and checksums, the log's lines, and the fields
that a blind rater may see.
"""
