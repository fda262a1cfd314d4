"""How ratings become a score and a band: as rules, and as one item went through them."""
