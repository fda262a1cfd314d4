"""From records to outcomes, and from outcomes to an edition. Pure: running and rescoring only add records."""
