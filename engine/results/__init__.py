"""The result file: write an edition to one, and read the records back from one."""
