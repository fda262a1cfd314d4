"""Read the ratings that people supply: sheets, long files and review logs."""
