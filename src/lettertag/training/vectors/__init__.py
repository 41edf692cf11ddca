"""Pretrained word vectors, and the words and characters that a model knows."""
