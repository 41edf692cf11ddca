"""From the network's scores to tags and spans, with document context."""
