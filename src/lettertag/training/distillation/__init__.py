"""Learning from a transformer's labels."""
