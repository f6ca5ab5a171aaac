"""Influence diagrams: the best policy, and the value of information."""
