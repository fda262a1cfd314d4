"""The result of a run: its entries, and the file that holds them."""
