"""Read single cells as people and spreadsheets write them: values, dates, ids and totals."""
