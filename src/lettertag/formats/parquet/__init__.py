"""Parquet files, and spans as an Arrow column."""
