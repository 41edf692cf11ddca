"""The data and the teacher of `multi-ner`."""
