import math

import numpy as np
import pytest
from hivm_support import program
from support import dps, run, tile, valid_part

AWKWARD = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, -1e-45, 3.4e38, 1, 1], "f4")


def rank(score):
    return (math.copysign(1, score), 0) if np.isnan(score) else (0, float(score))


@pytest.mark.parametrize("seed", range(3))
def test_every_spelling_sorts_alike(seed):
    scores = np.random.default_rng(seed).choice(AWKWARD, 32)
    numbers = np.arange(32, dtype="i4")
    descending = sorted(range(32), key=lambda i: rank(scores[i]), reverse=True)

    text = dps("tsort32", {"src": tile("1x32xf32"), "idx": tile("1x32xi32")}, {"dst": tile("1x64xf32")})
    records = valid_part(run(text, src=scores[None], idx=numbers[None])["%dst"])
    assert records.view("i4")[0, 1::2].tolist() == descending

    for flag, expected in (("true", descending), ("false", sorted(range(32), key=lambda i: rank(scores[i])))):
        text, args = program("vsort", [scores], [scores, numbers], f"descending = {flag} sort_axis = 0")
        assert run(text, **args)["%result1"].array.tolist() == expected
