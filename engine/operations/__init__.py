"""What each command does, for any front (the command line, the review or the Python API) to call.

An operation takes loaded objects and returns an object; as a rule, the front opens the files. Where a message must name
a source, the operation takes a `label` for it. `opening`, `configuration`, `monitor`, `release` and `review` take
paths, and read or write those files themselves. Nothing here prints or exits.
"""
