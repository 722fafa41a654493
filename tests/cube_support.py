"""Shorthand for tests of the cube's micro-instructions, and its layouts written out independently."""

import numpy as np
from support import attempt


def kernel(body, placed=None, **pointers):
    """`src="f16, gm"` is a parameter, and `placed={"l1": ("f16, l1", 64)}` a pointer to an address."""
    parameters = ", ".join(f"%{name}: !pto.ptr<{type}>" for name, type in pointers.items())
    casts = "".join(
        f"%{name}_at = arith.constant {address} : i64\n"
        f"%{name} = pto.castptr %{name}_at : i64 -> !pto.ptr<{type}>\n"
        for name, (type, address) in (placed or {}).items()
    )
    return f"func.func @kernel({parameters}) {{\n{casts}{body}\nreturn\n}}"


def written(text, name="dst", **args):
    """What a kernel that gives no error leaves behind a pointer."""
    debugger = attempt(text, **args)
    assert [finding for finding in debugger.findings if finding.severity == "error"] == []
    return debugger[f"%{name}"]


def complaint(text, target="a5", **args):
    finding = attempt(text, target, **args).findings[0]
    return f"{finding.kind}: {finding.message}"


def nz(matrix, width=None):
    """Strips of `width` columns, by default 32 bytes, one after another. Rows are padded to 16."""
    width = width or 32 // matrix.itemsize
    rows, cols = matrix.shape
    padded = np.pad(matrix, [(0, -rows % 16), (0, -cols % width)])
    return np.concatenate([padded[:, at : at + width].ravel() for at in range(0, cols, width)])


def counting(*shape, dtype="f4", period=251):
    return (np.arange(np.prod(shape)) % period).reshape(shape).astype(dtype)


def nibbles(codes):
    return (codes[:, 0::2] | codes[:, 1::2] << 4).astype("u1")
