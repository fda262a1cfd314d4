"""The result file: an edition as it is saved, and the records that a saved one holds."""
