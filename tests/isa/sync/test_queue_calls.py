import numpy as np
import pytest
from support import attempt, kinds, run

A = (np.arange(3 * 256).reshape(3, 16, 16) % 7 - 3).astype(np.float16)
SQUARES = A.astype(np.float32) @ A.astype(np.float32)


def squaring(pipe, produce, consume, rows=8, out="float"):
    """The cube core squares three matrices, through a ring of two slots, and the vector cores store them."""
    return f"""#include <pto/pto-inst.hpp>
using namespace pto;
template <typename T, int R> using G = GlobalTensor<T, Shape<1, 1, 1, R, 16>, Stride<1, 1, 1, 16, 1>>;
using Acc = TileAcc<float, 16, 16>;
using Part = Tile<TileType::Vec, {out}, {rows}, 16>;
using P = {pipe};
__global__ AICORE void squares(__gm__ {out}* out, __gm__ half* in, __gm__ float* ring) {{
    P pipe(ring, 0x1000, 0);
    for (int i = 0; i < 3; i++) {{
#ifdef __DAV_CUBE__
        Tile<TileType::Mat, half, 16, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor> mat;
        TileLeft<half, 16, 16> a; TileRight<half, 16, 16> b; Acc acc;
        G<half, 16> from(in + 256 * i);
        TLOAD(mat, from); pipe_barrier(PIPE_ALL);
        TMOV(a, mat); TMOV(b, mat); pipe_barrier(PIPE_ALL);
        {produce};
#else
        if ({rows} == 16 && get_subblockid()) return;
        Part part;
        G<{out}, {rows}> to(out + 256 * i + 128 * get_subblockid());
        {consume};
#endif
        pipe_barrier(PIPE_ALL);
    }}
}}"""


def inputs(dtype=np.float32):
    return {"out": np.zeros(A.shape, dtype), "in": A, "ring": np.zeros(512, np.float32)}


MULTIPLY = "TMATMUL(acc, a, b); pipe_barrier(PIPE_ALL);"
STORE = "pipe_barrier(PIPE_ALL); TSTORE(to, part); pipe_barrier(PIPE_ALL);"
PUSH = "TPUSH<P, Acc, TILE_UP_DOWN>(pipe, acc)"
POP = f"TPOP<P, Part, TILE_UP_DOWN>(pipe, part); {STORE}"
FREE = "TFREE<P, TILE_UP_DOWN>(pipe)"
RING = "TPipe<0, Direction::DIR_C2V, 1024, 2>"


@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("a5", squaring(RING, MULTIPLY + PUSH, POP + FREE)),
        (
            "a2a3",
            squaring(
                "TPipe<2, DIR_BOTH, 1024, 2, 2, false, true>",
                f"TMATMUL<AccPhase::Final>(acc, a, b); {PUSH}",
                POP + FREE,
            ),
        ),
        (
            "a2a3",
            squaring(
                RING,
                """TMATMUL<AccPhase::Final>(acc, a, b);
                G<float, 16> slot; TALLOC<P, G<float, 16>, TILE_UP_DOWN>(pipe, slot);
                TSTORE<STPhase::Final>(slot, acc); TPUSH<P, G<float, 16>, TILE_UP_DOWN>(pipe, slot)""",
                f"""G<float, 8> slot; TPOP<P, G<float, 8>, TILE_UP_DOWN>(pipe, slot); TLOAD(part, slot);
                TFREE<P, G<float, 8>, TILE_UP_DOWN>(pipe, slot); {STORE}""",
            ),
        ),
    ],
    ids=["on the chip", "through GM, ordered by the unit flag", "global entries"],
)
def test_each_vector_core_gets_half_of_each_entry(target, text):
    assert (run(text, target, **inputs())["out"].array.reshape(A.shape) == SQUARES).all()


def test_a_strip_of_a_tall_accumulator_needs_only_its_valid_rows():
    tall = """TileRight<half, 16, 32> b2; TileAcc<float, 32, 32, -1, -1> tall(16, 32);
        Tile<TileType::Mat, half, 16, 32, BLayout::ColMajor, 16, 32, SLayout::RowMajor> wide;
        GlobalTensor<half, Shape<1, 1, 1, 16, 32>, Stride<1, 1, 1, 32, 1>> both(in);
        TLOAD(wide, both); pipe_barrier(PIPE_ALL); TMOV(b2, wide); pipe_barrier(PIPE_ALL);
        TMATMUL(tall, a, b2); pipe_barrier(PIPE_ALL); TPUSH<P, decltype(tall), TILE_NO_SPLIT>(pipe, tall)"""
    right_half = f"""Tile<TileType::Vec, float, 16, 32> whole;
        TPOP<P, decltype(whole), TILE_NO_SPLIT>(pipe, whole); TEXTRACT(part, whole, 0, 16); {STORE} {FREE}"""
    text = squaring("TPipe<0, DIR_C2V, 2048, 2>", tall, right_half, 16)
    out = attempt(text, **inputs())
    assert [finding.kind for finding in out.findings if finding.severity == "error"] == []
    expected = A.astype(np.float32) @ A[:2].reshape(16, 32)[:, 16:]
    assert (out["out"].array.reshape(A.shape) == expected).all()


def test_a_push_converts_on_its_way():
    config = "FixpipeParams<LayoutMode_t::NZ2ND, QuantMode_t::QF322F16_PRE, ReluPreMode::NormalRelu>"
    push = f"{MULTIPLY} SET_QUANT_SCALAR<half>(0.5f); TPUSH<P, Acc, {config}>(pipe, acc)"
    text = squaring(RING, push, (POP + FREE).replace("UP_DOWN", "NO_SPLIT"), rows=16, out="half")
    out = run(text, **inputs(np.float16))["out"].array.reshape(A.shape)
    assert (out == np.maximum(SQUARES, 0) / 2).all()


@pytest.mark.parametrize(
    ("consume", "kind"), [(POP, "deadlock"), (f"pipe.cons.setFreeStatus(false); {POP}", "unsupported")]
)
def test_a_slot_that_is_not_freed(consume, kind):
    assert kind in kinds(attempt(squaring(RING, MULTIPLY + PUSH, consume), **inputs()))
