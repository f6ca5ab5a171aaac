"""Learning the arcs of a network. `search` is for complete data, and `structural_em` for the rest."""
