"""Run the chapters: one for a user, all for the book, or live in JupyterLab."""
