"""The one name for a NumPy array in annotations. Docstrings give shapes and types."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
