"""A rubric's config: its keys' schema, its three parts as types, and the models and servers that follow from it."""
