"""Questions about many rows of evidence at once, for prediction and EM."""
