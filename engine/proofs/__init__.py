"""Prove claims about a methodology for every legal combination of ratings. Nothing here does I/O.

A combination has one answer for each criterion. It is legal if a rater could give it: each answer is on its scale, is
not_applicable where the criterion's `when` says so, and keeps the rules on ratings. The proofs use the decision
diagrams of `engine.scoring.space`, so the combinations are never listed.
"""
