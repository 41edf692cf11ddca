"""Records with named fields: JSON objects, Python literals, and rows of Parquet files and tables.

`json_stream` and `python_literal` find the records in a file, with the help of `shapes`. `reader`
sends those with a tag for each word to `words`, and those with spans to `texts`. Most differ only
in their names, which `formats.names` lists. A tool with rules of its own has a module in `tools`.
"""
