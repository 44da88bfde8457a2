"""The tube model, tract lengths from formants, and formant choice under one speaker."""
