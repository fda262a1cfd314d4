"""Read and write files safely: size limits, encodings, delimited text, strict JSON and all-or-nothing writes."""
