"""Show an item's fields as they were written: as markup for the page and the review, and as text for a sheet."""
