"""Student's t by reweighting, which keeps a mistracked token from moving its speaker."""

import numpy as np


def student_weight(squared_distance: np.ndarray, degrees_of_freedom: float, dim: int | np.ndarray = 1) -> np.ndarray:
    """Return the weight (ν + dim) / (ν + d²) that an observation gets in the E step of fitting a Student's t.

    `squared_distance` d² is the squared Mahalanobis distance, over `dim` dimensions, from the distribution's centre.
    """
    return (degrees_of_freedom + dim) / (degrees_of_freedom + squared_distance)
