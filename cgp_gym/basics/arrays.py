"""Names for the kinds of array that pass between the layers."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
# Recorded inputs, one row a step.
Rows = NDArray[np.float32]
