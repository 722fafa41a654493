import numpy as np
import pytest
from support import only_finding, run
from ub_kernels import defined, kernel, ptr

P = ptr("f32")
LISTS = [[9, 4, 1, 0], [8, 7, 6, 5], [7, 3, 2, 1], [6, 5, 0, -1]]


def records(pairs, dtype="f4"):
    layout = np.dtype({"names": ["score", "index"], "formats": [dtype, "u4"], "offsets": [0, 4]})
    result = np.zeros(len(pairs), layout)
    result["score"], result["index"] = zip(*pairs, strict=True)
    return np.frombuffer(result.tobytes(), dtype).copy()


def descending(pairs):
    return sorted(pairs, key=lambda pair: -pair[0])


@pytest.mark.parametrize(("element", "dtype"), [("f32", "f4"), ("f16", "f2")])
def test_each_group_of_32_is_sorted(element, dtype):
    pairs = [(i * 7 % 20 - 5, i) for i in range(64)]
    expected = records(descending(pairs[:32]) + descending(pairs[32:]), dtype)
    text = kernel(
        "pto.vbitsort %dst, %src, %indices, 2", dst=ptr(element), src=ptr(element), indices=ptr("ui32")
    )
    debugger = run(
        text, dst=np.zeros_like(expected), src=[score for score, _ in pairs], indices=list(range(64))
    )
    assert debugger["%dst"].array.tobytes() == expected.tobytes()


def merge(config):
    starts = "".join(f"%s{way} = pto.addptr %src, {8 * way} : {P} -> {P}\n" for way in range(4))
    body = f"""{starts}pto.vmrgsort4 %dst, %s0, %s1, %s2, %s3, {0x0004_0004_0004_0004}, {config}
        %n0, %n1, %n2, %n3 = pto.get_vms4_sr : i16, i16, i16, i16"""
    return kernel(body, dst=P, src=P)


PAIRS = [(score, i) for i, score in enumerate(score for scores in LISTS * 2 for score in scores)]


@pytest.mark.parametrize(
    ("config", "expected", "counts"),
    [
        (0x0F01, descending(PAIRS[:16]), [None] * 4),
        (0x0301, descending(PAIRS[:8]), [None] * 4),
        (0x0F02, descending(PAIRS[:16]) + descending(PAIRS[16:]), [None] * 4),
        (0x1F01, descending(PAIRS[:16])[:7], [1, 4, 1, 1]),
    ],
)
def test_merges(config, expected, counts):
    debugger = run(merge(config), dst=[0] * 64, src=records(PAIRS))
    assert debugger["%dst"].array.tobytes() == records(expected).tobytes().ljust(256, b"\0")
    assert [defined(debugger[f"%n{way}"])[0] for way in range(4)] == counts


def test_repeats_cannot_stop_early():
    assert only_finding(merge(0x1F02)).kind == "constraint"
