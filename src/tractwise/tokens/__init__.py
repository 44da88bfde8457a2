"""Classifying tokens that share a speaker."""
