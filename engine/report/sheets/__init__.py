"""Write the CSV sheets in which people rate or correct items."""
