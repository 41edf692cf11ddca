"""The data and the teacher of `en-ner`."""
