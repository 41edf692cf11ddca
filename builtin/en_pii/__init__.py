"""The training data of `en-pii`: real, model-labelled text, with generated values put in."""
