"""What a reply says, and whether it can be used."""
