"""Present results to people: as text in the terminal, a web page, a Markdown digest or a CSV sheet.

`terminal`, `page`, `sheets` and `digest.py` each make one of these. The other modules word what they share.
"""
