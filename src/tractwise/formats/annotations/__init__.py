"""A reader for each kind of file that annotates a recording. `readers.py` has the table that chooses among them."""
