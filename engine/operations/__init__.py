"""What each command does, for any front to call.

An operation takes loaded objects and returns an object; the front opens the files. Where a message must name a source,
the operation takes a `label` for it. Only those whose job is to write files take paths. Nothing here prints or exits.
"""
