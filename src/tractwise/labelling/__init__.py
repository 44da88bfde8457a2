"""The model and its file, and how it gives speech its words and phones."""
