"""A junction tree that keeps only its non-zero entries: its shape, its compilation and its propagation."""
