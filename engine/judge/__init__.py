"""Ask a model, and trust nothing that it sends back until it is checked."""
