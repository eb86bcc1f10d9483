"""The confidence level, and the normal distribution as the intervals use it."""

import math
from statistics import NormalDist

ALPHA = 0.05
"""How often a 95% interval may miss."""
LARGEST_Z = 40.0
"""Beyond it, a p-value is too small for a float."""


def critical_z(alpha: float = ALPHA) -> float:
    """How many standard errors each half of an interval spans."""
    return -NormalDist().inv_cdf(alpha / 2)


def two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


Z95 = critical_z()
