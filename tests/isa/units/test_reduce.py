"""The same awkward lines through every spelling, against plain Python loops."""

import math

import numpy as np
import pytest
from hivm_support import program
from support import attempt, dps, kinds, run, tile, valid_part

from ptodbg.isa.units.reduce import MAX, MIN, PRODUCT, SUM, fold, histogram, position, running
from ptodbg.machine.cells import Cells
from ptodbg.numerics.elements import f16, f32, i1, i16, i32, u8

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
HUGE, TINY = float(np.finfo("f4").max), 1e-45
POOLS = {
    "rounding": [1e8, -1e8, 1, 3, 0.1, 7e-4],
    "zeros": [0.0, -0.0],
    "negative zeros": [-0.0],
    "denormals": [TINY, -TINY, 0.0, 3 * TINY],
    "limits": [HUGE, -HUGE, 1],
    "infinities": [np.inf, -np.inf, 2],
    "nan": [np.nan, -np.nan, 1, 2, 3, 4, 5, np.inf],
}


def line_of(pool, count=64):
    return np.random.default_rng(len(pool)).choice(np.array(POOLS[pool], "f4"), count)


def tree_of(items):
    """Of a power of two, by recursion."""
    half = len(items) // 2
    return tree_of(items[:half]) + tree_of(items[half:]) if half else items[0]


def extreme_of(pick):
    def extreme(items):
        return np.nan if np.isnan(items).any() else pick(items, key=lambda x: (x, math.copysign(1, x)))

    return extreme


REFERENCES = {"sum": tree_of, "max": extreme_of(max), "min": extreme_of(min)}


def by_tile(target):
    def spelling(word, line):
        src, dst = tile(f"1x{line.size}xf32"), tile("1x8xf32", "valid=1x1")
        return run(dps(f"trow{word}", {"src": src, "tmp": src}, {"dst": dst}), target, src=line[None])["%dst"]

    return spelling


def by_micro_op(word, line):
    register, name = "!pto.vreg<64xf32>", {"sum": "add"}.get(word, word)
    text = '%all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>\n'
    return run(f"{text}%r = pto.vc{name} %x, %all : {register}, !pto.mask<b32> -> {register}", x=line)["%r"]


def by_hivm(word, line):
    text, args = program(f"vreduce <{word}>", [line], [line[:1]], "reduce_dims = [0]")
    return run(text, **args)["%result0"]


def by_mlir(word, line):
    kind = {"sum": "add", "max": "maximumf", "min": "minimumf"}[word]
    text = f"%s = vector.reduction <{kind}>, %x : vector<64xf32> into f32\n"
    return run(f"{text}%r = vector.broadcast %s : f32 to vector<1xf32>", x=line)["%r"]


def by_ascend_c(word, line, target="a5"):
    text = f"""
    __global__ __aicore__ void k(__gm__ float* x) {{
        AscendC::TPipe pipe;
        AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
        pipe.InitBuffer(buffer, 8192);
        AscendC::LocalTensor<float> src = buffer.Get<float>();
        AscendC::GlobalTensor<float> gm;
        gm.SetGlobalBuffer(x);
        AscendC::DataCopy(src, gm, {line.size});
        AscendC::PipeBarrier<PIPE_ALL>();
        AscendC::Reduce{word.title()}(src, src, src[1024], {line.size});
        AscendC::PipeBarrier<PIPE_ALL>();
        AscendC::DataCopy(gm, src, 8);
    }}"""
    debugger = attempt(text, target, x=line)
    assert all(finding.severity == "warning" for finding in debugger.findings)  # Of a NaN that it stores.
    return debugger["x"]


def first_bits(value):
    return np.asarray(value.array).ravel().view("u4")[0]


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("word", REFERENCES)
def test_every_spelling_gives_the_same_bits(word, pool):
    line = line_of(pool)
    expected = np.float32(REFERENCES[word](line))
    expected = np.float32(np.nan) if np.isnan(expected) else expected
    for spelling in (by_tile("a2a3"), by_tile("a5"), by_micro_op, by_hivm, by_mlir, by_ascend_c):
        assert first_bits(spelling(word, line)) == expected.view("u4"), spelling


def in_turn_of(items):
    return sum(items[1:], items[0])


def test_long_rows_are_added_in_each_library_s_order():
    line = np.random.default_rng(5).standard_normal(64 * 7 + 8).astype("f4") * 100
    r = np.pad(line, (0, 56)).reshape(8, 64)
    register_by_register = in_turn_of([tree_of(register) for register in r])
    in_pairs = tree_of((r[0] + r[1] + r[6] + r[7]) + (r[2] + r[3]) + (r[4] + r[5]))
    assert len({register_by_register, in_pairs, tree_of(r.ravel())}) == 3
    assert first_bits(by_tile("a5")("sum", line)) == register_by_register.view("u4")
    assert first_bits(by_tile("a2a3")("sum", line)) == in_pairs.view("u4")
    assert first_bits(by_ascend_c("sum", line, "a2a3")) == register_by_register.view("u4")
    assert first_bits(by_ascend_c("sum", line, "a5")) == tree_of(r.ravel()).view("u4")


def test_a2a3_adds_blocks_first_in_a_shape_that_it_has_tuned():
    rows = np.random.default_rng(0).standard_normal((64, 128)).astype("f4")
    src, dst = tile("64x128xf32"), tile("64x1xf32", "blayout=col_major")
    debugger = run(dps("trowsum", {"src": src, "tmp": src}, {"dst": dst}), "a2a3", src=rows, tmp="ones")
    blocks = tree_of(rows.reshape(64, 16, 8).T)
    np.testing.assert_array_equal(valid_part(debugger["%dst"])[:, 0], tree_of(blocks[:8] + blocks[8:]))
    assert (~debugger["%tmp"].defined).sum() == 1024


@pytest.mark.parametrize(("target", "expected"), [("a2a3", 2048), ("a5", 2050)])
def test_a5_takes_the_rows_of_a_column_two_at_a_time(target, expected):
    text = dps("tcolsum", {"src": tile("3x16xf16")}, {"dst": tile("1x16xf16")})
    debugger = run(text, target, src=np.tile(np.array([[2048], [1], [1]], "f2"), 16))
    assert valid_part(debugger["%dst"]).tolist() == [[expected] * 16]


def test_integers_wrap_unless_they_are_widened():
    cells = Cells.of([32767, 1, 2], i16)
    assert fold(SUM, cells).values.tolist() == [-32766]
    assert fold(SUM, cells, to=i32).values.tolist() == [32770]
    assert fold(PRODUCT, cells).values.tolist() == [-2]


def test_an_empty_axis_gives_the_identity():
    empty = Cells.of(np.zeros((1, 0)), f32)
    assert [fold(each, empty).values.item() for each in (SUM, PRODUCT, MAX, MIN)] == [0, 1, -np.inf, np.inf]


@pytest.mark.parametrize(
    ("line", "lowest", "highest"),
    [([1, 5, 5, 2], 1, 2), ([-0.0, 0.0, -1], 0, 1), ([9, np.nan, np.nan], 1, 2)],
)
def test_ties(line, lowest, highest):
    cells = Cells.of(line, f32)
    assert position(MAX, cells, to=i32).values.item() == lowest
    assert position(MAX, cells, to=i32, ties="highest").values.item() == highest


def test_a_tile_search_among_nan_is_target_dependent():
    text = dps("tcolargmax", {"src": tile("2x8xf32")}, {"dst": tile("1x8xi32")})
    assert kinds(attempt(text, src=np.full((2, 8), np.nan, "f4"))) == ["target-dependent"]


def test_running_results_round_each_step_and_order_the_zeros():
    assert running(SUM, Cells.of([2048, 1, 1], f16)).values.tolist() == [2048] * 3
    assert np.signbit(running(MAX, Cells.of([-0.0, 0.0, -0.0], f32)).values).tolist() == [True, False, False]
    assert np.signbit(running(MIN, Cells.of([0.0, -0.0, 0.0], f32)).values).tolist() == [False, True, True]


def test_a_histogram_leaves_out_what_is_not_counted():
    samples, counted = Cells.of([0, 255, 7, 7, 7], u8), Cells.of([True, True, True, False, True], i1)
    counts = histogram(samples, counted, cumulative=True, to=i32).values
    assert counts.tolist() == [1] * 7 + [3] * 248 + [4]
