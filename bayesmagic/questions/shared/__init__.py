"""What several questions need. Nothing here is a question."""
