"""Classifying tokens that share a speaker.

`classifier` is the scikit-learn front. Behind it stand `group_model`, for Niyogi's groups of speakers and his
`paradigms`, and `space_model`, for a continuous speaker.
"""
