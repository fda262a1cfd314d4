"""Statistics of ratings: how far raters agree, and what an audit's sample says. Nothing here does I/O."""
