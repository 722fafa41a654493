import numpy as np
import pytest
from support import attempt, dps, run, tile, valid_part

TABLE = np.arange(100, 132, dtype="f4").reshape(4, 8)
MEM, ROW, INDICES = "!pto.partition_tensor_view<4x8xf32>", tile("1x8xf32"), tile("1x8xi32")
TWO_ROWS, TWO_INDICES = tile("2x8xf32"), tile("1x8xi32", "valid=1x2")
BY_ROW, BY_ELEMENT = "coalesce = #pto<coalesce row>", "coalesce = #pto<coalesce elem>"


@pytest.mark.parametrize("idx", [TWO_INDICES, tile("8x1xi32", "valid=2x1", "blayout=col_major")])
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_rows_are_gathered(idx, target):
    text = dps("mgather", {"mem": MEM, "idx": idx}, {"dst": TWO_ROWS}, f"{{{BY_ROW}}}")
    indices = np.array([3, 1], "i4").reshape((1, 2) if idx == TWO_INDICES else (2, 1))
    assert (valid_part(run(text, target, mem=TABLE, idx=indices)["%dst"]) == TABLE[[3, 1]]).all()


@pytest.mark.parametrize(("mode", "beyond"), [("clamp", [131, 131]), ("wrap", [101, 131]), ("zero", [0, 0])])
def test_what_a_gather_finds_beyond_the_table(mode, beyond):
    modes = f"{{{BY_ELEMENT}, gatherOob = #pto<gather_oob {mode}>}}"
    text = dps("mgather", {"mem": MEM, "idx": INDICES}, {"dst": ROW}, modes)
    result = run(text, mem=TABLE, idx=[33, -1, 0, 9, 9, 31, 2, 3])["%dst"]
    assert valid_part(result).tolist() == [[*beyond, 100, 109, 109, 131, 102, 103]]


def test_with_no_such_mode_it_is_out_of_bounds():
    text = dps("mgather", {"mem": MEM, "idx": TWO_INDICES}, {"dst": TWO_ROWS}, f"{{{BY_ROW}}}")
    debugger = attempt(text, mem=TABLE, idx=[4, 0])
    assert [finding.kind for finding in debugger.findings] == ["out-of-bounds"]
    assert debugger["%dst"].defined.all(axis=1).tolist() == [False, True]


@pytest.mark.parametrize("coalesce", [BY_ROW, BY_ELEMENT])
def test_a_gather_to_l1_takes_its_indices_from_global_memory(coalesce):
    table, view = np.arange(256, dtype="f4").reshape(16, 16), "!pto.partition_tensor_view<{}>".format
    indices = np.arange(16)[None, ::-1] if coalesce == BY_ROW else table[::-1]
    ins = {"mem": view("16x16xf32"), "idx": view(f"{len(indices)}x16xi32")}
    ins |= {} if coalesce == BY_ROW else {"scratch": view("16x16xf32")}
    dst = tile("16x16xf32", "blayout=col_major", "slayout=row_major", loc="mat")
    debugger = run(dps("mgather", ins, {"dst": dst}, f"{{{coalesce}}}"), mem=table, idx=indices.astype("i4"))
    assert (valid_part(debugger["%dst"]) == table[::-1]).all()


def test_rows_are_scattered():
    text = dps("mscatter", {"src": TWO_ROWS, "idx": TWO_INDICES}, {"mem": MEM}, f"{{{BY_ROW}}}")
    result = run(text, src=TABLE[:2], idx=[3, 1], mem="zeros")["%mem"]
    assert result.array.reshape(4, 8)[:, 0].tolist() == [0, 108, 0, 100]


@pytest.mark.parametrize(
    ("atomic", "beyond", "first", "last"),
    [
        ("none", "skip", 3, 4),
        ("none", "clamp", 3, 8),
        ("none", "wrap", 8, 4),
        ("add", "skip", 1 + 2 + 9 + 3, 1 + 4),
        ("max", "skip", 9, 4),
        ("min", "skip", 1, 1),
    ],
)
def test_scattered_elements(atomic, beyond, first, last):
    modes = f"scatterAtomicOp = #pto<scatter_atomic_op {atomic}>, scatterOob = #pto<scatter_oob {beyond}>"
    text = dps("mscatter", {"src": ROW, "idx": INDICES}, {"mem": MEM}, f"{{{BY_ELEMENT}, {modes}}}")
    debugger = run(text, src=[2, 9, 3, 4, 5, 6, 7, 8], idx=[0, 0, 0, 31, 1, 2, 3, 32], mem="ones")
    assert debugger["%mem"].array.ravel()[[0, 31, 20]].tolist() == [first, last, 1]


def test_the_index_tile_must_suit_the_mode():
    text = dps("mgather", {"mem": MEM, "idx": TWO_INDICES}, {"dst": TWO_ROWS}, f"{{{BY_ELEMENT}}}")
    assert "idx has dst's valid region" in attempt(text).findings[0].message


@pytest.mark.parametrize("coalesce", [BY_ROW, BY_ELEMENT])
def test_a2a3_s_gather_orders_the_store_that_follows_by_itself(coalesce):
    idx, dst = (TWO_INDICES, TWO_ROWS) if coalesce == BY_ROW else (INDICES, ROW)
    flag = "[<PIPE_V>, <PIPE_S>, <EVENT_ID1>]\n"
    out = f"!pto.partition_tensor_view<{2 if coalesce == BY_ROW else 1}x8xf32>"
    text = f"pto.set_flag{flag}pto.wait_flag{flag}"
    text += dps("mgather", {"mem": MEM, "idx": idx}, {"dst": dst}, f"{{{coalesce}}}")
    text += dps("tstore", {"dst": dst}, {"out": out})
    assert attempt(text, "a2a3", idx="zeros").findings == []
    assert [finding.kind for finding in attempt(text, "a5", idx="zeros").findings] == ["race"]


def test_a2a3_gathers_rows_of_an_nz_table():
    table, rows = np.arange(512, dtype="f4").reshape(32, 16), np.arange(31, 0, -2, dtype="i4")
    text = """
    using namespace pto;
    __global__ AICORE void k(__gm__ float* fractals, __gm__ int32_t* rows) {
        GlobalTensor<float, Shape<1, 2, 2, 16, 8>, Stride<512, 256, 128, 8, 1>, Layout::NZ> table(fractals);
        GlobalTensor<int32_t, Shape<1, 1, 1, 1, 16>, Stride<16, 16, 16, 16, 1>> wanted(rows);
        Tile<TileType::Vec, int32_t, 1, 16> idx;
        Tile<TileType::Vec, float, 16, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor, 512> dst;
        TASSIGN(idx, 0);
        TASSIGN(dst, 256);
        TLOAD(idx, wanted);
        pipe_barrier(PIPE_ALL);
        MGATHER<Coalesce::Row>(dst, table, idx);
    }"""
    debugger = run(text, "a2a3", fractals=table.reshape(32, 2, 8).swapaxes(0, 1).ravel(), rows=rows)
    np.testing.assert_array_equal(valid_part(debugger["dst"]), table[rows])


@pytest.mark.parametrize(("target", "expected"), [("a2a3", 5), ("a5", 2)])
def test_only_a2a3_scatters_rows_by_dma_under_the_atomic_mode(target, expected):
    scatter = dps("mscatter", {"src": TWO_ROWS, "idx": TWO_INDICES}, {"mem": MEM})
    debugger = attempt(
        "pto.set_atomic_f32\n" + scatter, target, src=np.full((2, 8), 2), idx="zeros", mem="ones"
    )
    assert debugger["%mem"].array[0, 0] == expected
