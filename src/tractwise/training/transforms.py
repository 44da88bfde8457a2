"""The linear transforms from which training makes its features."""

import numpy as np

DELTA_REACH = 4  # frames on either side that the delta-deltas read


def delta_matrix(dim: int, kept: int) -> np.ndarray:
    """Return the matrix [9 · dim, 3 · kept] from nine spliced frames to statics, deltas and delta-deltas.

    Only the first `kept` of each frame's `dim` values are used.
    """
    delta = np.arange(-2, 3) / 10  # the regression slope over five frames
    static = np.eye(2 * DELTA_REACH + 1)[DELTA_REACH]
    filters = np.stack([static, np.pad(delta, 2), np.convolve(delta, delta)], 1)
    return np.kron(filters, np.eye(dim, kept))


def semi_tied(count: np.ndarray, covariance: np.ndarray, iterations: int = 12) -> np.ndarray:
    """Estimate the semi-tied covariance transform, or MLLT (Gales 1999), row by row.

    It is the matrix A [dim, dim] under which the states' `covariance` [state, dim, dim], weighed by their `count`
    of frames, lose least likelihood by being made diagonal.
    """
    dim = covariance.shape[1]
    flat_covariance = covariance.reshape(len(count), -1)
    matrix = np.eye(dim)
    for _ in range(iterations):
        # σ²_si = a_i Σ_s a_iᵀ, and G_i is the mean over frames of Σ_s / σ²_si.
        row_products = (matrix[:, :, None] * matrix[:, None, :]).reshape(dim, -1)
        variance = flat_covariance @ row_products.T
        g = ((count[:, None] / variance).T @ flat_covariance).reshape(dim, dim, dim) / count.sum()
        for i, g_inverse in enumerate(np.linalg.inv(g)):
            # a_i = c_i G_i⁻¹ / sqrt(c_i G_i⁻¹ c_iᵀ), where c_i are the row's cofactors, whose scale cancels.
            cofactor = np.linalg.inv(matrix)[:, i]
            matrix[i] = g_inverse @ cofactor / np.sqrt(cofactor @ g_inverse @ cofactor)
    return matrix
