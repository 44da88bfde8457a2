"""The tube model of the vocal tract, vowel templates, and tract lengths from formants."""
