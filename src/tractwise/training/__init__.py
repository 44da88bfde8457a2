"""The recipes that make a model, and their stages."""
