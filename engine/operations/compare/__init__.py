"""Measure how far the raters in some results and ratings files agree."""
