"""RMSNorm in the style of PyPTO, with one bug. The rest of this folder is written as its build would be."""

import pypto.language as pl

ROWS, WIDTH, EPS = 8, 64, 1e-6


@pl.jit
def rms_norm(
    x: pl.Tensor[[ROWS, WIDTH], pl.FP32],
    mean: pl.Out[pl.Tensor[[ROWS, 1], pl.FP32]],
    out: pl.Out[pl.Tensor[[ROWS, WIDTH], pl.FP32]],
):
    with pl.at(level=pl.Level.CORE_GROUP, name_hint="mean_square"):
        rows = x[:, :]
        scaled = pl.mul(rows, 1.0 / WIDTH)
        squares = pl.add(scaled, rows)
        mean[:, :] = pl.row_sum(squares)
    with pl.at(level=pl.Level.CORE_GROUP, name_hint="normalise"):
        padded = pl.add(pl.reshape(mean[:, :], [1, ROWS]), EPS)
        inverse = pl.reshape(pl.rsqrt(padded), [ROWS, 1])
        out[:, :] = pl.row_expand_mul(x[:, :], inverse)
