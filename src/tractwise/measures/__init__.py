"""What is measured of a token: formants, pitch and their normalisation."""
