"""CSV and TSV, with a word, a sentence or a text in each row."""
