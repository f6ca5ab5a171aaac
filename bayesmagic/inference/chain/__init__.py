"""A dynamic network as one Markov chain, for runs of any length."""
