"""Match a table's columns to fields, and turn its rows into records."""
