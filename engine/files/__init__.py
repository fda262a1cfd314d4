"""Careful file access: bounded reads, strict JSON and all-or-nothing writes."""
