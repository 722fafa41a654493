import numpy as np
import pytest
from support import attempt, dps, run, tile, valid_part

SRC = np.arange(100, 132, dtype="f4").reshape(4, 8)
FLOATS, ROW, INDICES = tile("4x8xf32"), tile("1x8xf32"), tile("1x8xi32")
PATTERNS = {"P0101": (0, 2), "P1010": (1, 2), "P0001": (0, 4), "P0010": (1, 4), "P0100": (2, 4)}
PATTERNS |= {"P1000": (3, 4), "P1111": (0, 1)}


def by_pattern(name, pattern, axis, src, dst):
    src, dst = (tile(f"{rows}x{cols}xf32") for rows, cols in (src, dst))
    mask = f"{{maskPattern = #pto.mask_pattern<{pattern}>}}"
    return f'pto.{name} ins(%src, {mask} : {src}, "{axis}") outs(%dst : {dst})'


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_indices_count_through_the_whole_source(target):
    text = dps("tgather", {"src": FLOATS, "at": INDICES, "tmp": INDICES}, {"dst": ROW})
    result = run(text, target, src=SRC, at=[31, 0, 8, 8, 1, 2, 3, 17])["%dst"]
    assert valid_part(result).tolist() == [[131, 100, 108, 108, 101, 102, 103, 117]]


def test_an_index_outside_the_source_gives_an_undefined_element():
    text = dps("tgather", {"src": FLOATS, "at": INDICES}, {"dst": ROW})
    debugger = attempt(text, src=SRC, at=[0, 32, 0, -1, 0, 0, 0, 0])
    (finding,) = debugger.findings
    assert "%at[0, 1] is 32, but the elements of %src run from 0 to 31 (2 of 8" in finding.message
    assert np.flatnonzero(~debugger["%dst"].defined).tolist() == [1, 3]


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("axis", ["row", "col"])
def test_patterns_gather_and_scatter(pattern, axis):
    first, step = PATTERNS[pattern]
    whole = np.arange(1, 129, dtype="f4").reshape(4, 32)
    key = np.s_[:, first::step] if axis == "row" else np.s_[first::step]
    part, spaced = whole[key], np.zeros_like(whole)
    spaced[key] = part
    gathered = run(by_pattern("tgather", pattern, axis, whole.shape, part.shape), src=whole)["%dst"]
    scattered = run(by_pattern("tscatter", pattern, axis, part.shape, whole.shape), src=part)["%dst"]
    assert valid_part(gathered).tolist() == part.tolist()
    assert valid_part(scattered).tolist() == spaced.tolist()


@pytest.mark.parametrize(("target", "counts"), [("a2a3", [2, 1]), ("a5", [8, 4])])
@pytest.mark.parametrize(("mode", "k"), [("eq", 9), ("gt", 5)])
def test_a_comparison_gives_positions_and_counts(target, counts, mode, k):
    src = np.zeros((2, 64), "f4")
    src[0, [3, 60]] = src[1, 5] = 9
    ins = {"src": tile("2x64xf32"), "k": "f32", "tmp": tile("2x32xui8")}
    outs = {"dst": tile("2x8xi32"), "counts": tile("1x8xi32", "valid=1x2")}
    text = dps("tgather", ins, outs, f"{{cmpMode = #pto<cmp {mode}>, offset = 1000 : i32}}")
    debugger = run(text, target, src=src, k=k)
    assert debugger["%dst"].array[debugger["%dst"].defined].tolist() == [1003, 1060, 1069]
    assert valid_part(debugger["%counts"]).tolist() == [counts]


@pytest.mark.parametrize(("second", "kinds"), [(32, []), (36, ["misaligned"]), (128, ["out-of-bounds"])])
def test_byte_offsets_move_whole_blocks(second, kinds):
    text = dps("tgatherb", {"src": FLOATS, "at": tile("1x8xui32", "valid=1x2")}, {"dst": tile("1x16xf32")})
    debugger = attempt(text, src=SRC, at=[96, second])
    assert [finding.kind for finding in debugger.findings] == kinds
    assert kinds or valid_part(debugger["%dst"]).tolist() == [[*SRC[3], *SRC[1]]]


@pytest.mark.parametrize(("target", "kinds"), [("a2a3", []), ("a5", ["target-dependent"])])
def test_a_scatter_clears_dst_and_the_last_duplicate_stays(target, kinds):
    text = dps("tscatter", {"src": ROW, "at": INDICES}, {"dst": tile("2x8xf32")})
    debugger = attempt(text, target, src=list(range(1, 9)), at=[15, 0, 0, 2, 4, 6, 8, 10])
    assert valid_part(debugger["%dst"]).tolist() == [[3, 0, 4, 0, 5, 0, 6, 0], [7, 0, 8, 0, 0, 0, 0, 1]]
    assert [finding.kind for finding in debugger.findings] == kinds


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (dps("tgather", {"src": FLOATS, "at": INDICES}, {"dst": ROW}), "there is a tmp"),
        (by_pattern("tgather", "P0101", "row", (4, 32), (4, 8)), "the pattern selects"),
        (dps("tscatter", {"src": ROW}, {"dst": ROW}), "either indexes or a mask_pattern"),
        (dps("tscatter", {"src": ROW, "at": tile("1x16xi16", "valid=1x8")}, {"dst": ROW}), "32-bit integers"),
    ],
)
def test_operand_rules(text, words):
    assert words in attempt(text, "a2a3").findings[0].message


def test_elided_indices_are_integers():
    text = "%dst = pto.tgather %src, %at : (!pto.tile<...>, !pto.tile<...>) -> !pto.tile<...>"
    assert valid_part(run(text, src=SRC, at=[9, 0])["%dst"]).tolist() == [[109, 100]]
    assert attempt(text)["%at"].array.dtype == np.int32
