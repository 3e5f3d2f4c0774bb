"""Figures in the book's theme. Each function returns a Matplotlib figure."""
