"""Ledgers → metrics → verdict → article, log and notice."""
