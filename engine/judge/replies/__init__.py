"""Reads what a reply says, and checks whether it can be used."""
