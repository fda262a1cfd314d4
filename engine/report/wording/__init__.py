"""The phrases that the terminal, the page, the digest and the sheets share."""
