"""Redacting files. Each is written back as it was, but for what is hidden."""
