"""How well a classifier does on rows that it has not seen: folds, metrics and baselines."""
