"""A person's review of a result or of unrated items, and the preview of what other rules would do. It knows no HTTP.

An act is one saved change to one item: ratings, edited text, or a decision. A review keeps its acts in a log,
and works out everything else by replaying them. An act is active until it is undone, and can then be redone.
"""
