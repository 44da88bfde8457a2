"""Statistics, Gaussians, distances, clustering and the speaker space."""
