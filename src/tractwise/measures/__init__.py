"""Tokens, and what is measured of them: formants, pitch and their normalisation."""
