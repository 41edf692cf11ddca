"""Documents, tag schemes, the tokenizer and highlighting."""
