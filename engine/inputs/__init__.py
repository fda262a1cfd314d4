"""Files as people save them, turned into records."""
