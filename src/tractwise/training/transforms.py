"""The linear transforms from which training makes its features."""

import numpy as np


def deltas(dim: int, kept: int) -> np.ndarray:
    """The matrix from nine spliced frames to the first `kept` values of the middle one, their slopes and curvatures."""
    slope = np.arange(-2, 3) / 10
    filters = np.stack([np.eye(9)[4], np.pad(slope, 2), np.convolve(slope, slope)], 1)
    return np.kron(filters, np.eye(dim, kept))


def semi_tied(count: np.ndarray, covariance: np.ndarray, iterations: int = 12) -> np.ndarray:
    """The square matrix under which the units' covariances are closest to diagonal (Gales 1999), row by row."""
    dim = covariance.shape[1]
    matrix, flat = np.eye(dim), covariance.reshape(len(count), -1)
    for _ in range(iterations):
        variance = flat @ (matrix[:, :, None] * matrix[:, None, :]).reshape(dim, -1).T
        scatter = ((count[:, None] / variance).T @ flat).reshape(dim, dim, dim) / count.sum()
        for i, inverse in enumerate(np.linalg.inv(scatter)):
            cofactor = np.linalg.inv(matrix)[:, i]
            matrix[i] = inverse @ cofactor / np.sqrt(cofactor @ inverse @ cofactor)
    return matrix
