"""What the engine itself defines, as immutable types. What a spec defines, such as an item's fields, is a Tree."""
