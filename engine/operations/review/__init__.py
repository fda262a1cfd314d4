"""A person's review of a result or of unrated items, and a maintainer's trial of other rules. It knows no HTTP."""
