"""Starting from a saved model."""
