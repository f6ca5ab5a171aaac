"""Conditional probability distributions: one file for each kind, behind the protocol in `base`."""
