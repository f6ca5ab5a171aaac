"""Tables whose rows are steps: learning a dynamic network from them, and answering for each row."""
