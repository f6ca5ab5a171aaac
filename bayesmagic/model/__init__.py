"""Frozen variables, CPDs, networks, evidence and provenance."""
