"""Asks a model about items, and checks every reply before it is used."""
