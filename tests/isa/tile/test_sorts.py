import numpy as np
import pytest
from support import attempt, dps, run, tile, valid_part


def packed(records, dtype="f4"):
    """(score, index) pairs as a row of a tile."""
    layout = np.dtype({"names": ["score", "index"], "formats": [dtype, "u4"], "offsets": [0, 4]})
    row = np.zeros(len(records), layout)
    row["score"], row["index"] = zip(*records, strict=True)
    return row.view(dtype)[None]


def descending(records):
    return sorted(records, key=lambda record: -record[0])


def numbered(scores, first=0):
    return [(score, first + position) for position, score in enumerate(scores)]


@pytest.mark.parametrize(("dtype", "element", "width"), [("f4", "f32", 2), ("f2", "f16", 4)])
@pytest.mark.parametrize("count", [64, 40])
def test_each_32_scores_are_sorted_stably(dtype, element, width, count):
    scores = [position * 7 % 11 - 5 for position in range(count)]
    src, valid = tile(f"1x64x{element}", f"valid=1x{count}"), f"valid=1x{count * width}"
    ins = {"src": src, "idx": tile("1x64xui32", f"valid=1x{count}"), "tmp": src}
    text = dps("tsort32", ins, {"dst": tile(f"1x{64 * width}x{element}", valid)})
    result = run(text, src=scores, idx=list(range(count)))["%dst"]
    records = numbered(scores)
    assert (
        valid_part(result).tobytes()
        == packed(descending(records[:32]) + descending(records[32:]), dtype).tobytes()
    )


def test_each_four_lists_of_a_tile_are_merged():
    records = numbered([position * 37 % 101 for position in range(256)])
    lists = [record for start in range(0, 256, 32) for record in descending(records[start : start + 32])]
    text = dps("tmrgsort", {"src": tile("1x512xf32"), "length": "i32"}, {"dst": tile("1x512xf32")})
    result = run(text, src=packed(lists), length=64)["%dst"]
    assert (
        valid_part(result).tobytes()
        == packed(descending(records[:128]) + descending(records[128:])).tobytes()
    )


def merging(exhausted, tmp_cols=16):
    ins = {"a": tile("1x8xf32"), "b": tile("1x8xf32"), "tmp": tile(f"1x{tmp_cols}xf32")}
    outs = {"dst": tile("1x16xf32"), "taken": "vector<4xi16>"}
    zeros = "%taken = arith.constant dense<0> : vector<4xi16>\n"
    return zeros + dps("tmrgsort", ins, outs, f"{{exhausted = {exhausted}}}")


A, B = numbered([9, 7, 5, 4]), numbered([8, 7, 2, 1], first=10)


def test_of_equal_scores_the_earlier_list_wins():
    result = run(merging("false"), a=packed(A), b=packed(B))["%dst"]
    assert valid_part(result).tobytes() == packed(descending(A + B)).tobytes()


def test_an_exhausted_merge_stops_when_a_list_runs_out():
    debugger = run(merging("true"), a=packed(A), b=packed(B), tmp="ones")
    assert valid_part(debugger["%dst"])[0, ::2].tolist() == [9, 8, 7, 7, 5, 4, 1, 1]
    assert debugger["%taken"].array.tolist() == [4, 2, 0, 0]


def test_an_unsorted_list_is_reported():
    debugger = attempt(merging("false"), a=packed(A[::-1]), b=packed(B))
    assert ["5 follows 4" in finding.message for finding in debugger.findings] == [True]


def test_tmp_must_hold_the_whole_merge():
    assert "tmp is as wide" in attempt(merging("false", tmp_cols=8)).findings[0].message


def test_a_merge_onto_one_of_its_lists_is_spoilt():
    text = "%at = arith.constant 0 : i64\n"
    text += "".join(
        f"%{name} = pto.alloc_tile addr = %at : {tile(f'1x{n}xf32')}\n" for name, n in (("a", 8), ("tmp", 16))
    )
    (finding,) = attempt(text + merging("false"), b=packed(B)).findings
    assert finding.kind == "overlap"
    assert finding.message.startswith("%tmp and %a overlap")
