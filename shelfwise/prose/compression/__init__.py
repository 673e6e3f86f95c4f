"""Shorten a sentence by deleting words."""
