"""Definitions with `[t]` to a dynamic network, and evidence on numbered steps to its findings."""
