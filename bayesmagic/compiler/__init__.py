"""A cell's statements to a model, and a model back to statements."""
