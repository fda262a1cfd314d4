"""Read cells as people and spreadsheets write them: values, dates, ids, escaped formulas and rows of totals."""
