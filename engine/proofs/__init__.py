"""Claims about a methodology, tried on every combination of ratings. Pure."""
