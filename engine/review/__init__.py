"""The web front of `rubricate review`. Each screen parses a request, calls an operation, and shows what it returns."""
