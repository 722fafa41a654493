"""The types of the tiles around the cube."""

import numpy as np
from support import tile

NZ = "blayout=col_major, slayout=row_major"
ZN = "blayout=row_major, slayout=col_major"
ZZ = "blayout=row_major, slayout=row_major"
NN = "blayout=col_major, slayout=col_major"


def _in(loc, *usual):
    return lambda shape, *fields: tile(shape, *usual, *fields, loc=loc)


mat, left, right = _in("mat", NZ), _in("left", NZ), _in("right", ZN)
acc, bias, scaling = _in("acc", NZ, "fractal=1024"), _in("bias"), _in("scaling")


def small(*shape, dtype="f4"):
    """Integers that every element type holds exactly."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def placed(name, type, address):
    return (
        f"%{name}_at = arith.constant {address} : i64\n%{name} = pto.alloc_tile addr = %{name}_at : {type}\n"
    )
