"""Phones, lexicons, the marks in transcripts, and guessed pronunciations."""
