"""Try a change of wording or model on items that people have settled, and learn precedents from corrections."""
