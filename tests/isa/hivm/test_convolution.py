import numpy as np
import pytest
from hivm_support import type_of
from support import attempt

RANDOM = np.random.default_rng(0)


def numbers(*shape):
    return RANDOM.integers(-2, 3, shape).astype(np.float32)


def reference(x, w, padding, groups):
    x = np.pad(x, [(0, 0), (0, 0), *((pad, pad) for pad in padding)])
    y = np.zeros((len(x), len(w), *(np.subtract(x.shape[2:], w.shape[2:]) + 1)), np.float32)
    for n, o, *at in np.ndindex(y.shape):
        first = o // (len(w) // groups) * w.shape[1]
        window = tuple(slice(i, i + size) for i, size in zip((first, *at), w.shape[1:], strict=True))
        y[(n, o, *at)] = (x[n][window] * w[o]).sum()
    return y


def conv(axes, attributes, init="true", **args):
    x, w, y, *bias = (type_of(array, "memref") for array in args.values())
    text = f"""%init = arith.constant {init}
    hivm.hir.Conv{axes}dL1 {{{attributes}}}
      ins(%x, %w, %init{", %bias" if bias else ""} : {", ".join([x, w, "i1", *bias])}) outs(%y : {y})"""
    return attempt(text, **args)


@pytest.mark.parametrize("padding", [[1], [0, 2], [1, 0, 1]])
def test_as_written(padding):
    axes = len(padding)
    x, w, bias = numbers(2, 4, *[4] * axes), numbers(6, 2, *(2, 3, 2)[:axes]), numbers(6)
    want, options = reference(x, w, padding, 2), f"groups = 2 : i32, padding = {padding}"
    old = numbers(*want.shape)
    assert (conv(axes, options, x=x, w=w, y=old)["%y"].array == want).all()
    found = conv(axes, options, "false", x=x[0], w=w, y=old[0], bias=bias)["%y"].array
    assert (found == want[0] + old[0] + bias.reshape(6, *[1] * axes)).all()


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("in_fractals", [False, True])
def test_normalised(axes, in_fractals):
    sizes, taps = [1] * (3 - axes) + [3] * axes, [1] * (3 - axes) + [2] * axes
    x, w = numbers(2, 32, *sizes), numbers(6, 16, *taps)
    want = reference(x, w, [0, int(axes > 1), 1], 2)
    maps = x.reshape(2, 4, 8, *sizes).transpose(0, 3, 1, 4, 5, 2)
    filters = w.reshape(6, 2, 8, *taps).transpose(3, 1, 4, 5, 0, 2)
    maps, filters = (maps, filters) if axes == 3 else (maps[:, 0], filters[0])
    depth, rows = want.shape[2], want[0, 0, 0].size
    y = np.zeros((2 * depth * 2, 1, 16, 16) if in_fractals else (16, 2 * depth * 2 * 16), np.float32)
    options = "groups = 2 : i32, padding = 1 : i32" + (", conv3dDepthPadded" if axes == 3 else "")
    value = conv(axes, options, x=maps, w=filters, y=y)["%y"]

    def by_axis(array):
        return (array[:, 0].transpose(1, 0, 2) if in_fractals else array).reshape(16, 2, depth, 2, 16)

    found = by_axis(value.array)[:rows, ..., :3].transpose(1, 3, 4, 2, 0)
    assert (found.reshape(want.shape) == want).all()
    assert by_axis(value.defined)[:rows, ..., :3].all() and value.defined.sum() == want.size


@pytest.mark.parametrize(("groups", "width", "words"), [(2, 3, "2 groups"), (1, 4, "%y is 2×4")])
def test_sizes_that_do_not_fit(groups, width, words):
    options = f"groups = {groups} : i32, padding = 0 : i32"
    (finding,) = conv(1, options, x=numbers(4, 4), w=numbers(2, 4, 2), y=numbers(2, width)).findings
    assert finding.kind == "constraint" and words in finding.message
