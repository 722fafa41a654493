"""What the exercises check themselves with."""

from typing import Any

import numpy as np


def check(got: Any, wanted: Any, hint: str) -> None:
    is_right = np.shape(got) == np.shape(wanted) and np.array_equal(got, wanted)
    print("Right." if is_right else f"Not yet. {hint}")
