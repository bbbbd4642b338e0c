from typing import Any

import numpy as np

from zfree.domains.box import Box


class Positive(Box):
    """The orthant: no value below 0. Column j has the weight h_j = min(x_j, cap) ** power.

    Parameters
    ----------
    power : a number, or None to choose one that is safe for the family
    cap : a number, one for each column, ``np.inf`` for no cap, or None to set it from the data
    """

    low, high = 0.0, np.inf

    def __init__(self, power: float | None = None, cap: Any = None) -> None:
        self.power = power
        self.cap = cap
