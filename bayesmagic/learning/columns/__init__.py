"""From the columns of a table to the variables of a model, for `fit`, `update` and `predict` alike."""
