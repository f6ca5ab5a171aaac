"""Tables in, and counts out of any backend."""
