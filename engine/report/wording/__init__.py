"""Put items, changes and cautions into words for the terminal, the page, the digest, the sheets and the review."""
