"""PTO's calls and members that MLIR has no op for."""

import numpy as np
import pytest
from support import attempt

RANDOM = np.random.default_rng(7)
PRELUDE = """#include <pto/pto-inst.hpp>
using namespace pto;
template <typename T, int R, int C, int VR = R, int VC = C>
using Vec = Tile<TileType::Vec, T, R, C, BLayout::RowMajor, VR, VC>;
template <typename T, int R, int C, int VR = R, int VC = C>
using Nz = Tile<TileType::Mat, T, R, C, BLayout::ColMajor, VR, VC, SLayout::RowMajor>;
template <Layout L, typename T, int A, int B, int C, int D, int E>
using Dense = GlobalTensor<T, Shape<A, B, C, D, E>, Stride<B * C * D * E, C * D * E, D * E, E, 1>, L>;
#define THEN pipe_barrier(PIPE_ALL);
template <typename Tile> void load(Tile& tile, __gm__ typename Tile::DType* from) {
  Dense<Layout::ND, typename Tile::DType, 1, 1, 1, Tile::ValidRow, Tile::ValidCol> view(from);
  THEN TLOAD(tile, view); THEN
}
template <typename Tile> void store(__gm__ typename Tile::DType* to, Tile& tile) {
  Dense<Layout::ND, typename Tile::DType, 1, 1, 1, Tile::ValidRow, Tile::ValidCol> view(to);
  THEN TSTORE(view, tile); THEN
}
"""
TYPES = {"float32": "float", "float16": "half", "int32": "int", "int64": "int64_t", "uint8": "uint8_t"}


def kernel(body, arrays):
    parameters = ", ".join(f"__gm__ {TYPES[array.dtype.name]}* {name}" for name, array in arrays.items())
    return f"{PRELUDE}__global__ AICORE void kernel({parameters}) {{\n{body}\n}}\n"


def outputs(body, target="a5", warnings=(), **arrays):
    debugger = attempt(kernel(body, arrays), target, **arrays)
    assert [each.kind for each in debugger.findings] == [*warnings], [
        each.message for each in debugger.findings
    ]
    return {name: debugger[name].array.reshape(array.shape) for name, array in arrays.items()}


def small(*shape, dtype="f4"):
    return RANDOM.integers(-4, 5, shape).astype(dtype)


def zeros(*shape, dtype="f4"):
    return np.zeros(shape, dtype)


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_vector_calls(target):
    body = """
    Vec<float, 16, 64> a; Vec<float, 16, 64, 16, 62> some, sums; TASSIGN(a, 0); TASSIGN_IMPL(sums, 0x2000);
    load(a, x); TSUBVIEW(some, a, 0, 0); TPAIRREDUCESUM(sums, some);
    Vec<float, 16, 64, 16, 31> left; TSUBVIEW(left, sums, 0, 0); store(pairs, left);

    Vec<float, 1, 8> held; TSUBVIEW(held, a, 2, 8);
    Vec<uint8_t, 16, 32, 16, 8> mask; TASSIGN(mask, 0x3000);
    TCMPS(mask, a, held, CmpMode::LT); store(bits, mask);

    Tile<TileType::Vec, float, 16, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor> p, q;
    TASSIGN(p, 0x4000); TASSIGN(q, 0x5000); TEXTRACT(p, q, a, 0, 8, 0, 40);
    Vec<float, 32, 8> raw; TSUBVIEW(raw, q, 0, 0); store(fractals, raw);

    Vec<float, 16, 64, 16, 60> narrow; TSUBVIEW(narrow, a, 0, 0);
    Tile<TileType::Vec, float, 16, 64, BLayout::RowMajor, 16, 64, SLayout::NoneBox, 512,
         PadValueCustom(-1.5f)> w;
    TASSIGN(w, 0x6000); TFILLPAD_IMPL(w, narrow); store(padded, w);

    GlobalTensor<float, Shape<1, 1, 1, -1, 8>, Stride<1, 1, 1, -1, 1>> view(x);
    view.SetShape<3>(4); view.SetStride<3>(128);
    Vec<float, 4, 8> rows; TASSIGN(rows, 0x8000); TLOAD(rows, view); store(strided, rows);
    """
    x = small(16, 64)
    got = outputs(
        body, target, x=x, pairs=zeros(16, 31), bits=zeros(16, 8, dtype="u1"), fractals=zeros(2, 16, 8),
        padded=zeros(16, 64), strided=zeros(4, 8),
    )  # fmt: skip
    assert (got["pairs"] == x[:, 0:62:2] + x[:, 1:62:2]).all()
    assert (got["bits"] == np.packbits(x < x[2, 8], axis=1, bitorder="little")).all()
    assert (got["fractals"] == [x[:, 40:48], x[:, 48:56]]).all()
    assert (got["padded"] == np.where(np.arange(64) < 60, x, -1.5)).all()
    assert (got["strided"] == x[0:8:2, :8]).all()


@pytest.mark.parametrize(("target", "unit"), [("a2a3", 1), ("a5", 4)])
def test_calls_that_count(target, unit):
    body = """
    Vec<float, 2, 64> a; Vec<int, 1, 8> k, found; Vec<int, 2, 64> at; Vec<int, 2, 512> tmp;
    load(a, x); load(k, limits); TEXPANDS(at, -1); TEXPANDS(found, 0); THEN
    TGATHER<decltype(at), decltype(a), decltype(k), decltype(found), decltype(tmp), CmpMode::GT>(
        at, a, k, found, tmp, 100);
    store(positions, at); store(counts, found);

    Vec<int, 2, 8, 2, 1> n, m, total; Vec<float, 2, 64> joined; load(n, sizes); load(m, sizes + 2);
    TCONCAT(joined, a, a, total, n, m); store(totals, total);
    """
    x, limits = np.abs(small(2, 64)), np.array([3, 1, 0, 0, 0, 0, 0, 0], "i4")
    sizes = 4 * np.array([8, 40, 16, 48], "i4")
    got = outputs(
        body, target, x=x, limits=limits, sizes=sizes, positions=zeros(2, 64, dtype="i4"),
        counts=zeros(8, dtype="i4"), totals=zeros(2, dtype="i4"),
    )  # fmt: skip
    for row in range(2):
        (expected,) = np.nonzero(x[row] > limits[row])
        assert got["counts"][row] == unit * len(expected)
        assert (got["positions"][row, : len(expected)] == 100 + 64 * row + expected).all()
    assert got["totals"].tolist() == [4 * 24, 4 * 64]


def convolved(image, weights):
    """[C, H, W] with [N, C, 3, 3], padded by 1 with twos, to [pixel, N]."""
    padded = np.pad(image.astype("f4"), [(0, 0), (1, 1), (1, 1)], constant_values=2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    return np.einsum("chwij,ncij->hwn", windows, weights.astype("f4")).reshape(-1, len(weights))


CONVOLUTION = """
    ConvTile<TileType::Mat, half, 2048, Layout::NC1HWC0, ConvTileShape<1, 2, -1, -1, 16>> map(4, 8);
    ConvTile<TileType::Mat, half, 9216, Layout::FRACTAL_Z, ConvTileShape<18, 2, 16, 16>> filters;
    TASSIGN(map, 0); TASSIGN(filters, 0x1000); TEXPANDS(map, 9); THEN
    TLOAD(map, images); TLOAD(filters, kernels); THEN
    uint8_t sides[] = {1, 1, 1, 1};
    map.SetFmapH(4); map.SetFmapW(8); map.SetPadListArray(sides); map.SetFilterH(3); map.SetFilterW(3);
    map.SetChannelSize(32); map.SetPadValue(2); map.SetDstStride(2);
    SETFMATRIX(map); SET_IMG2COL_RPT(map); SET_IMG2COL_PADDING(map);
    TileLeft<half, 32, 144> a; TileRight<half, 144, 32> b; TileAcc<float, 32, 32> c;
    TIMG2COL(a, map); TMOV(b, filters); THEN TMATMUL(c, a, b); THEN
    TIMG2COL<decltype(a), decltype(map), SetFmatrixMode::FMATRIX_B_AUTO>(a, map, 0, 144);
    TEXTRACT(b, filters, 144, 0); THEN TMATMUL_ACC(c, a, b); THEN
    TSTORE(result, c);
"""


def test_a_convolution_in_blocks_of_channels():
    views = """Dense<Layout::NC1HWC0, half, 1, 2, 4, 8, 16> images(x);
    Dense<Layout::FRACTAL_Z, half, 1, 18, 2, 16, 16> kernels(w);
    Dense<Layout::NC1HWC0, float, 1, 2, 4, 8, 16> result(y);"""
    image, weights = small(32, 4, 8, dtype="f2"), small(32, 32, 3, 3, dtype="f2")
    x = image.reshape(2, 16, 4, 8).transpose(0, 2, 3, 1).copy()
    w = weights.reshape(32, 2, 16, 9).transpose(1, 3, 0, 2).copy()
    y = outputs(views + CONVOLUTION, "a2a3", x=x, w=w, y=zeros(2, 32, 16))["y"]
    assert (np.hstack(y) == convolved(image, weights)).all()


def test_a5_cuts_channels_into_blocks_as_it_loads():
    views = """Dense<Layout::NHWC, half, 1, 1, 4, 8, 20> images(x);
    Dense<Layout::NCHW, half, 1, 32, 20, 3, 3> kernels(w);
    Dense<Layout::NCHW, float, 1, 1, 32, 4, 8> result(y);"""
    image, weights = small(20, 4, 8, dtype="f2"), small(32, 20, 3, 3, dtype="f2")
    y = outputs(views + CONVOLUTION, x=image.transpose(1, 2, 0).copy(), w=weights, y=zeros(32, 32))["y"]
    assert (convolved(image, weights) == y.T).all()


def test_ttrans_changes_the_layout_of_a_conv_tile():
    body = """
    Vec<float, 1, 2048> flat; Vec<float, 8, 16> tmp; TASSIGN(tmp, 0x8000); TASSIGN(flat, 0); load(flat, x);
    ConvTile<TileType::Vec, float, 2048, Layout::NCHW, ConvTileShape<16, 16, 2, 4>> plain;
    ConvTile<TileType::Vec, float, 2048, Layout::NC1HWC0, ConvTileShape<16, 2, 2, 4, 8>> blocks;
    ConvTile<TileType::Vec, float, 2048, Layout::FRACTAL_Z, ConvTileShape<16, 1, 16, 8>> fractals;
    TASSIGN(plain, 0); TASSIGN(blocks, 0x2000); TASSIGN(fractals, 0x4000);
    TTRANS(blocks, plain, tmp); THEN TTRANS(fractals, blocks, tmp);
    Vec<float, 1, 2048> result; TASSIGN(result, 0x4000); store(y, result);
    """
    x = small(16, 2, 8, 8)
    assert (outputs(body, "a2a3", x=x, y=zeros(2, 8, 16, 8))["y"] == x.transpose(1, 3, 0, 2)).all()


@pytest.mark.parametrize(("target", "rounded"), [("a2a3", 1 + 2**-11), ("a5", 1 + 2**-10)])
def test_modes_of_the_cube(target, rounded):
    body = """
    Nz<float, 32, 32> a1, b1; load(a1, x); load(b1, eye);
    TileLeft<float, 32, 32, 32, __is_a2a3 ? 24 : 32> a; TileRight<float, 32, 32> b; TileAcc<float, 32, 32> c;
    a.SetKAligned(true); a.SetMadTF32Mode();
    TEXTRACT(a, a1); TEXTRACT(b, b1); THEN
    if (a.GetKAligned()) TMATMUL(c, a, b);
    a.ResetMadMode(); store(y, c);
    """
    x = np.arange(1024).reshape(32, 32) % 3 * np.float32(1 + 2**-11)
    y = outputs(body, target, x=x.astype("f4"), eye=np.eye(32, dtype="f4"), y=zeros(32, 32))["y"]
    assert (y[:, :24] == np.rint(x[:, :24]) * rounded).all()


def test_mx_scales_by_lines_and_4_bit_numbers_counted_singly():
    body = """
    using F4 = float4_e2m1x2_t; using E8 = float8_e8m0_t;
    Nz<F4, 16, 128> a1; Nz<F4, 128, 64> b1; load(a1, (__gm__ F4*)x); load(b1, (__gm__ F4*)w);
    GlobalTensor<E8, TileShape2D<E8, 16, 4, Layout::MX_A_ND>, BaseShape2D<E8, 16, 4, Layout::MX_A_ND>,
                 Layout::MX_A_ND> ga((__gm__ E8*)p);
    GlobalTensor<E8, TileShape2D<E8, 4, 64, Layout::MX_B_DN>, BaseShape2D<E8, 4, 64, Layout::MX_B_DN>,
                 Layout::MX_B_DN> gb((__gm__ E8*)q);
    Tile<TileType::Mat, E8, 16, 4, BLayout::RowMajor, 16, 4, SLayout::RowMajor, 32> p1;
    Tile<TileType::Mat, E8, 4, 64, BLayout::ColMajor, 4, 64, SLayout::ColMajor, 32> q1;
    TLOAD(p1, ga); TLOAD(q1, gb); THEN
    TileLeft<F4, 16, 128> a; TileRight<F4, 128, 64> b; TileAcc<float, 16, 64> c;
    TileLeftScale<E8, 16, 4> p0; TileRightScale<E8, 4, 64> q0;
    TMOV(a, a1); TMOV(b, b1); TMOV(p0, p1); TMOV(q0, q1); THEN TMATMUL_MX(c, a, p0, b, q0); store(y, c);
    """
    values = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    a, b = RANDOM.integers(0, 8, (16, 128), "u1"), RANDOM.integers(0, 8, (128, 64), "u1")
    p, q = RANDOM.integers(126, 129, (16, 4), "u1"), RANDOM.integers(126, 129, (64, 4), "u1")
    x, w = (codes[:, 0::2] | codes[:, 1::2] << 4 for codes in (a, b))
    left, right = (np.repeat(2.0 ** (scales - 127.0), 32, 1) for scales in (p, q))
    y = outputs(body, x=x, w=w, p=p, q=q, y=zeros(16, 64))["y"]
    assert (y == (values[a] * left) @ (values[b] * right.T)).all()


def test_tinsert_counts_4_bit_numbers_singly():
    body = """
    using F4 = float4_e2m1x2_t;
    Tile<TileType::Vec, F4, 16, 64, BLayout::ColMajor, 16, 64, SLayout::RowMajor> part;
    Tile<TileType::Vec, F4, 16, 192, BLayout::ColMajor, 16, 192, SLayout::RowMajor> whole;
    Vec<uint8_t, 16, 32> from; Vec<uint8_t, 48, 32> to; load(from, x); load(to, y);
    TSUBVIEW(part, from, 0, 0); TSUBVIEW(whole, to, 0, 0); TINSERT(whole, part, 0, 64); store(y, to);
    """
    x = RANDOM.integers(1, 256, (16, 32), "u1")
    assert (outputs(body, x=x, y=zeros(3, 16, 32, dtype="u1"))["y"] == [0 * x, x, 0 * x]).all()


def test_the_librarys_own_move_into_fractals():
    body = """
    Vec<float, 16, 16> a; Vec<float, 32, 8> raw; load(a, x);
    using Fractals = Tile<TileType::Vec, float, 16, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor>;
    TMovToVecNd2Nz<float, Fractals, decltype(a)>(raw.data(), a.data(), 16, 16, 16); store(y, raw);
    """
    x = small(16, 16)
    assert (outputs(body, x=x, y=zeros(2, 16, 8))["y"] == [x[:, :8], x[:, 8:]]).all()


def test_where_the_library_disregards_what_a_type_says():
    body = """
    Tile<TileType::Vec, float, 8, 1, BLayout::ColMajor> column; Vec<float, 1, 8> row;
    GlobalTensor<float, Shape<1, 1, 1, 8, 1>, Stride<1, 1, 1, 64, 1>, Layout::DN> sparse(x);
    TLOAD(column, sparse); TRESHAPE(row, column); store(first, row);

    Vec<int64_t, 2, 16, 2, 12> wide; Vec<int64_t, 2, 16, -1, -1> picked(2, 6);
    Vec<int64_t, 2, 8, 2, 6> halved; load(wide, longs);
    TGATHER<decltype(picked), decltype(wide), MaskPattern::P1010>(picked, wide);
    TSUBVIEW(halved, picked, 0, 0); store(odd, halved);

    Vec<float, 2, 64> a; Vec<uint8_t, 2, 64> q; Vec<uint8_t, 4, 32> e; Vec<float, 1, 64> largest, scale;
    load(a, x); TQUANT<QuantType::MXFP8>(q, a, &e, &largest, &scale);
    Vec<uint8_t, 4, 32, 2, 2> used; TSUBVIEW(used, e, 0, 0); store(exponents, used);
    """
    x, longs = RANDOM.uniform(1, 99, (2, 64)).astype("f4"), small(2, 12, dtype="i8")
    got = outputs(
        body, warnings=["target-dependent"], x=x, longs=longs, first=zeros(8), odd=zeros(2, 6, dtype="i8"),
        exponents=zeros(2, 2, dtype="u1"),
    )  # fmt: skip
    assert (got["first"] == x[0, :8]).all()
    assert (got["odd"] == longs[:, 1::2]).all()
    assert (got["exponents"] == 127 - 8 + np.floor(np.log2(x.reshape(2, 2, 32).max(2)))).all()


def test_an_unguarded_call_runs_on_its_own_kind_of_core():
    body = """
    uint64_t pc; asm volatile("MOV %0, PC\\n" : "+l"(pc)); preload((void*)pc, 2);
    while (get_icache_prl_st()) asm("nop");
    Nz<float, 16, 16> a1; TileLeft<float, 16, 16> a; TileRight<float, 16, 16> b; TileAcc<float, 16, 16> c;
    TASSIGN(a1, 0); load(a1, x); TMOV(a, a1); TMOV(b, a1); THEN TMATMUL(c, a, b); store(square, c);
    Vec<float, 1, 128> line; TASSIGN(line, 0);
    #ifdef __DAV_VEC__
    if (get_subblockid()) return;
    load(line, x);
    __VEC_SCOPE__ {
        RegTensor<float> lanes; UnalignReg state;
        vldas(state, line.data() + 3); vldus(lanes, state, line.data() + 3);
        vsts(lanes, line.data(), 0, NORM_B32, pset_b32(PAT_ALL));
    }
    #endif
    store(shifted, line);
    """
    x = small(16, 16)
    got = outputs(body, x=x, square=zeros(16, 16), shifted=zeros(128))
    assert (got["square"] == x @ x).all()
    assert (got["shifted"][:64] == x.ravel()[3:67]).all()
