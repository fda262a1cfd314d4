"""Statistics of ratings: pure functions."""
