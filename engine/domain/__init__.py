"""The immutable types that the engine itself defines. What a spec defines, such as an item's fields, is a Tree."""
