"""Load a methodology's files, and build models, schemas and prompts from them."""
