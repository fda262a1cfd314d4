"""Print results in the terminal. `printing.py` also has the text and number formats that the other reports share."""
