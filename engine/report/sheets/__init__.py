"""Build the text of the CSV sheets in which people rate items or correct an edition."""
