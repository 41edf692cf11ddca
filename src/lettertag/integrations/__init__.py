"""Thin layers over the one Tagger: an HTTP server, a spaCy component and Spark."""
