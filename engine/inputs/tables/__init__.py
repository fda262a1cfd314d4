"""Hold a file's rows as a table, match its columns to fields, and turn its rows into records."""
