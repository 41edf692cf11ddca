"""Files with one word a line: CoNLL columns of every year, and CoNLL-U."""
