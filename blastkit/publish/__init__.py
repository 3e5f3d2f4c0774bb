"""Executed notebooks turned into pages that work from disk: the book, and one chapter alone."""
