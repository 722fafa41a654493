import numpy as np
import pytest
from cube_tiles import acc, scaling, small
from support import attempt, only_finding, run, tile, valid_part

NZ = ("blayout=col_major", "slayout=row_major")
ACC = tile("16x16xf32", *NZ, "fractal=1024", loc="acc")
NUMBERS = np.arange(4096, dtype="f4")


def view(shape, strides, sizes=None, offsets=None, element="f32"):
    """Defines %v on %p, and gives its type."""
    sizes, offsets = sizes or shape, offsets or [0] * len(shape)
    whole = f"!pto.tensor_view<{'?x' * len(shape)}{element}>"
    part = f"!pto.partition_tensor_view<{'?x' * len(shape)}{element}>"
    text = f"""
        %p = pto.addptr %gm, 0 : !pto.ptr<{element}> -> !pto.ptr<{element}>
        %w = pto.make_tensor_view %p, shape = {shape}, strides = {strides} : {whole}
        %v = pto.partition_view %w, offsets = {offsets}, sizes = {sizes} : {whole} -> {part}
    """
    return text, part


def load(type, *shape_and_strides, **options):
    text, part = view(*shape_and_strides, **options)
    return f"{text} %t = pto.alloc_tile : {type}\n pto.tload ins(%v : {part}) outs(%t : {type})\n"


def store(type, *shape_and_strides, attributes="", more="", **options):
    text, part = view(*shape_and_strides, **options)
    return f"{text} pto.tstore ins(%t : {type}{more}) outs(%v : {part}) {attributes}\n"


def picked(shape, strides):
    return np.lib.stride_tricks.as_strided(NUMBERS, shape, [4 * stride for stride in strides])


@pytest.mark.parametrize(
    ("type", "shape", "strides", "arrange"),
    [
        (tile("1x8xf32"), [8], [1], lambda a: a[None]),
        (tile("8x1xf32", "blayout=col_major"), [8], [1], lambda a: a[:, None]),
        (tile("4x8xf32"), [4, 8], [20, 1], lambda a: a),
        (tile("12x8xf32"), [2, 1, 2, 3, 8], [500, 0, 100, 10, 1], lambda a: a.reshape(12, 8)),
        (tile("5x8xf32"), [2, 3, 16], [100, 20, 1], lambda a: a.reshape(6, 16)[:5, :8]),
        (tile("8x6xf32", "blayout=col_major"), [2, 8, 3], [100, 1, 10], np.hstack),
        (tile("16x16xf32", *NZ, loc="mat"), [16, 16], [1, 30], lambda a: a),
        (
            tile("32x16xf32", *NZ),
            [1, 2, 2, 16, 8],
            [0, 300, 128, 8, 1],
            lambda a: np.hstack(a.reshape(2, 32, 8)),
        ),
    ],
)
def test_a_view_of_any_rank_pairs_with_a_tile(type, shape, strides, arrange):
    expected = arrange(picked(shape, strides))
    loaded = run(load(type, shape, strides), gm=NUMBERS)["%t"]
    assert valid_part(loaded).tolist() == expected.tolist()

    target = "a2a3" if 1 in expected.shape or "mat" in type else "a5"
    stored = run(store(type, shape, strides), target, t=expected + 1, gm=np.zeros(4096, "f4"))["%gm"]
    assert stored.array.ravel().tolist() == np.where(np.isin(NUMBERS, expected), NUMBERS + 1, 0).tolist()


@pytest.mark.parametrize(("pad", "value"), [(2, np.finfo("f4").max), (3, np.finfo("f4").min)])
@pytest.mark.parametrize("mark", ['pto.backend = "vpto"', "pto.kernel_kind = #pto.kernel_kind<vector>"])
def test_the_vpto_back_end_pads_with_finite_extremes(pad, value, mark):
    body = load(tile("2x16xf32", "valid=1x5", f"pad={pad}"), [1, 5], [5, 1])
    text = f"module attributes {{{mark}}} {{\n{body}\n}}"
    assert run(text)["%t"].array[0, 5:8].tolist() == [value] * 3


@pytest.mark.parametrize(("pad", "value"), [(1, 0), (2, np.inf), (3, -np.inf), (0, None)])
def test_a_load_pads_just_the_last_block_of_a_row(pad, value):
    loaded = run(load(tile("2x16xf32", "valid=1x5", f"pad={pad}"), [1, 5], [5, 1]))["%t"]
    assert loaded.defined.sum() == (5 if value is None else 8)
    assert value is None or loaded.array[0, 5:8].tolist() == [value] * 3


def test_a_load_into_l1_zeroes_the_rest_of_a_fractal():
    loaded = run(load(tile("16x16xf32", "valid=2x5", *NZ, loc="mat"), [2, 5], [5, 1]))["%t"]
    assert loaded.defined.sum() == 16
    assert not loaded.array[:2, 5:8].any()


def test_an_overhang_counts_only_when_it_is_accessed():
    options = {"sizes": [4, 8], "offsets": [2, 0]}
    run(load(tile("4x8xf32", "valid=2x8"), [4, 8], [8, 1], **options))
    finding = only_finding(load(tile("4x8xf32"), [4, 8], [8, 1], **options))
    assert finding.kind == "out-of-bounds"
    assert "[2:6, 0:8] of a view that is 4×8" in finding.message


@pytest.mark.parametrize(
    ("shape", "strides", "words"), [([2, 8], [8, 1], "does not cover"), ([4, 8], [1, 4], "stride 4")]
)
def test_what_the_dma_would_do_otherwise_is_a_warning(shape, strides, words):
    finding = only_finding(load(tile("4x8xf32"), shape, strides))
    assert finding.kind == "target-dependent"
    assert words in finding.message


def test_an_atomic_store_adds():
    text = store(tile("1x8xf32"), [8], [1], attributes="{atomicType = #pto<atomic_type atomic_add>}")
    assert run(text, t="ones", gm=NUMBERS[:8])["%gm"].array.tolist() == list(range(1, 9))


def test_an_accumulator_is_scaled_rectified_and_narrowed():
    relu = "{reluPreMode = #pto<relu_pre_mode normal_relu>}"
    text = store(ACC, [16, 16], [16, 1], element="f16", attributes=relu, more=", %q : i64")
    numbers = NUMBERS[:256].reshape(16, 16) - 100
    stored = run(text, t=numbers, q=int(np.float32(0.5).view("u4")))["%gm"]
    assert stored.array.tolist() == (numbers.clip(0) / 2).tolist()


def test_the_manuals_forms():
    whole = "!pto.partition_tensor_view<16x16xf32>"
    text = f"""
        %t = tload %a[%r, %c] : ({whole}, index, index) -> !pto.tile<2x8xf32>
        tstore %t, %b[%c, %r] : (!pto.tile<2x8xf32>, {whole}, index, index) -> ()
    """
    a = NUMBERS[:256].reshape(16, 16)
    assert run(text, a=a, b="zeros", r=1, c=3)["%b"].array[3:5, 1:9].tolist() == a[1:3, 3:11].tolist()


def test_an_elided_tile_takes_all_of_the_view():
    text = "%t = pto.tload %mem : !pto.partition_tensor_view<3x5xi16> -> !pto.tile<...>"
    assert valid_part(run(text, mem="arange")["%t"]).tolist() == np.arange(15).reshape(3, 5).tolist()


@pytest.mark.parametrize(
    ("text", "target", "words"),
    [
        (load(tile("1x16xf16"), [16], [1]), "a5", "f16"),
        (load(tile("1x32xf8E5M2"), [32], [1], element="f8E5M2"), "a2a3", "hold"),
        (load(tile("16x8xf32", "slayout=row_major"), [16, 8], [8, 1]), "a5", "column-major or NZ"),
        (store(tile("1x8xf32", loc="mat"), [8], [1]), "a5", "UB or L0C"),
        (store(tile("1x8xf32"), [8], [1], more=", %q : i64"), "a5", "only a store from L0C"),
        (store(ACC, [16, 16], [16, 1], element="i8"), "a5", "not quantised"),
        (f"pto.tstore ins(%t : {ACC}) outs(%v : !pto.partition_tensor_view<8x16xf32>)", "a5", "as many"),
    ],
)
def test_rules(text, target, words):
    assert words in attempt(text, target).findings[0].message


def test_mx_scales_are_already_in_fractals_in_global_memory():
    type = tile("32x4xi8", "slayout=row_major", "fractal=32", loc="mat")
    loaded = run(load(type, [32, 4], [4, 1], element="i8"), gm=np.arange(128, dtype="i1"))["%t"]
    assert loaded.array[[0, 1, 16]].tolist() == [[0, 1, 32, 33], [2, 3, 34, 35], [64, 65, 96, 97]]


def test_a_single_row_fills_a_view_of_as_many_elements():
    stored = run(store(tile("1x8xf32"), [4, 2], [2, 1]), t="arange", gm=np.zeros(8, "f4"))["%gm"]
    assert stored.array.ravel().tolist() == list(range(8))


def test_the_manual_may_give_no_types_at_all():
    assert (run("tstore %t, %view[%c0, %c0]", t="ones", c0=0)["%view"].array == 1).all()


SUMS, SCALES, HALVES = acc("16x16xf32"), scaling("1x16xf32"), "!pto.partition_tensor_view<16x16xf16>"


@pytest.mark.parametrize(
    "text",
    [
        f"pto.tstore.fp ins(%src, %fp : {SUMS}, {SCALES}) outs(%mem : {HALVES})",
        f"pto.tstore.fp %src, %fp, %mem : ({SUMS}, {SCALES}, {HALVES}) -> ()",
    ],
    ids=["destination-passing", "SSA"],
)
def test_tstore_fp_scales_each_column(text):
    sums, scales = small(16, 16), np.arange(16, dtype="f4")[None] / 4
    assert np.array_equal(run(text, src=sums, fp=scales)["%mem"].array, (sums * scales).astype("f2"))
