"""Hiding personal data in texts and files."""
