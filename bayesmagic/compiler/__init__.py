"""Statements to a validated recipe, and so to a model."""
