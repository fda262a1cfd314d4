"""Group and filter the items of an edition. The `table` command, the page and an audit all do it from here."""
