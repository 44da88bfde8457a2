"""A small reader or writer for each file format, and results written safely."""
