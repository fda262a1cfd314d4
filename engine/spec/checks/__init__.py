"""Find the faults in a spec or a config. Each check yields its problems, so that all are reported at once."""
