"""Records with named fields: JSON objects, and the rows of Parquet files and tables."""
