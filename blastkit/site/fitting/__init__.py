"""Fitting a site model: the law, the corrections, their blend and the bound."""
