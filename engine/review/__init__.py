"""The web front of `rubricate review`. Each screen parses, calls an operation and shows."""
