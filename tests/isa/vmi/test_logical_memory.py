"""VMI's loads and stores, and the checks that watch them."""

import numpy as np
import pytest
from logical import vec
from support import attempt, kinds, run

V, M, UB = vec(32, "f32"), vec(32, "pred"), "!pto.ptr<f32, ub>"
LANES, DATA = np.arange(32), np.arange(256, dtype="f4")
SOME, VALUE, OFFSETS = LANES % 3 != 0, -1 - LANES.astype("f4"), (200 - 5 * LANES).astype("i4")
ROWS, BLOCKS = 8 + LANES // 8 * 24 + LANES % 8, 16 + LANES // 8 * 16 + LANES % 8
PRELUDE = f"""
%c8 = arith.constant 8 : index
%c3 = arith.constant 3 : index
%c24 = arith.constant 24 : index
%one = arith.constant 1 : i16
%two = arith.constant 2 : i16
%v = pto.vmi.ensure_layout %value : {V} -> {V}
%w = pto.vmi.vadd %v, %v : {V}, {V} -> {V}
%m = pto.vmi.ensure_mask_layout %mask : {M} -> {M}
%i = pto.vmi.ensure_layout %offsets : {vec(32, "i32")} -> {vec(32, "i32")}
"""
ARGS = {"value": VALUE, "mask": SOME, "offsets": OFFSETS}


def expanded():
    result = VALUE.copy()
    result[SOME] = 3 + np.arange(SOME.sum())
    return result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("vload %p[%c8]", 8 + LANES),
        ("load %p[%c8]", 8 + LANES),
        ("vload %p[%c3]", [3, 4, 5, 6]),
        ('vload %p[%c3] {dist_mode = "brc"}', [3] * 32),
        ('vload %p[%c3], %c8 {dist_mode = "brc", group = 4}', 3 + LANES // 8 * 8),
        ("group_broadcast_load %p[%c3], %c24 {num_groups = 4}", 3 + LANES // 8 * 24),
        ("vload %p[%c8], %c24 {group = 4}", ROWS),
        ("group_load %p[%c8], %c24 {num_groups = 4}", ROWS),
        ("vload %p[%c3], %c3 {group = 4}", [3, 6, 9, 12]),
        ("group_slot_load %p[%c3], %c3 {num_groups = 4}", [3, 6, 9, 12]),
        ("vload %p[%c8], %two, %one", BLOCKS),
        ("stride_load %p[%c8], %two, %one, %m", BLOCKS),
        ("masked_load %p[%c8], %m, %v", np.where(SOME, 8 + LANES, VALUE)),
        ("expand_load %p[%c3], %m, %v", expanded()),
        ("gather %p[%i], %m, %v", np.where(SOME, OFFSETS, VALUE)),
        ("vgather %p, %i, %m", OFFSETS * SOME),
    ],
)
def test_loads(text, expected):
    debugger = run(f"{PRELUDE}%r = pto.vmi.{text} : {UB} -> {vec(len(expected), 'f32')}", p=DATA, **ARGS)
    assert debugger["%r"].array.tolist() == list(expected)


@pytest.mark.parametrize("text", ['vload %p[%c8] {dist_mode = "dintlv"}', "deinterleave_load %p[%c8]"])
def test_a_load_of_two_vectors(text):
    debugger = run(f"{PRELUDE}%a, %b = pto.vmi.{text} : {UB} -> {V}, {V}", p=DATA, **ARGS)
    assert [debugger[name].array.tolist() for name in ("%a", "%b")] == [
        [*range(8, 72, 2)],
        [*range(9, 72, 2)],
    ]


def test_unpack_extends_with_zeros():
    text = f'%r = pto.vmi.vload %p[0] {{dist_mode = "unpack"}} : !pto.ptr<i16, ub> -> {vec(16, "i32")}'
    assert run(text, p=np.full(16, -2, "i2"))["%r"].array.tolist() == [0xFFFE] * 16


PAIRS = np.c_[VALUE, 2 * VALUE].ravel()


@pytest.mark.parametrize(
    ("text", "where", "values"),
    [
        ("vstore %v, %p[%c8]", 8 + LANES, VALUE),
        ("store %v, %p[%c8]", 8 + LANES, VALUE),
        ("vstore %v, %p[%c8], %m", 8 + LANES[SOME], VALUE[SOME]),
        ("masked_store %v, %p[%c8], %m", 8 + LANES[SOME], VALUE[SOME]),
        ("vstore %v, %p[%c8], %c24 {group = 4}", ROWS, VALUE),
        ("group_store %v, %p[%c3], %c3 {num_groups = 32}", 3 + 3 * LANES, VALUE),
        ("vstore %v, %p[%c8], %two, %one", BLOCKS, VALUE),
        ("stride_store %v, %p[%c8], %two, %one, %m", BLOCKS[SOME], VALUE[SOME]),
        ("vsstb %v, %p[%c8], %two, %m", BLOCKS[SOME] - 8, VALUE[SOME]),
        ('vstore %v, %w, %p[%c8] {dist_mode = "dintlv"}', np.arange(8, 72), PAIRS),
        ("interleave_store %v, %w, %p[%c8]", np.arange(8, 72), PAIRS),
        ("compress_store %v, %p[%c3], %m", 3 + np.arange(SOME.sum()), VALUE[SOME]),
        ("scatter %v, %p[%i], %m", OFFSETS[SOME], VALUE[SOME]),
        ("vscatter %v, %p, %i, %m", OFFSETS[SOME], VALUE[SOME]),
    ],
)
def test_stores_write_just_their_lanes(text, where, values):
    types = ", ".join([V] * (1 + ("%w" in text)) + [UB])
    expected = DATA.copy()
    expected[where] = values
    assert run(f"{PRELUDE}pto.vmi.{text} : {types}", p=DATA, **ARGS)["%p"].array.tolist() == expected.tolist()


def test_the_generic_form_tells_a_stride_from_a_mask():
    debugger = run(
        f'{PRELUDE}"pto.vmi.vstore"(%v, %p, %c8, %m) '
        "<{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 0, 1>}> "
        f": ({V}, {UB}, index, {M}) -> ()",
        p=DATA,
        **ARGS,
    )
    assert debugger["%p"].array[8:40].tolist() == np.where(SOME, VALUE, 8 + LANES).tolist()


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f"pto.vmi.vstore %v, %p[40], %m : {V}, {UB}, {M}", "out-of-bounds"),
        (f"%r = pto.vmi.vgather %p, %i, %m : {UB} -> {V}", "out-of-bounds"),
        (f"%r = pto.vmi.vload %p[%c3] : {UB} -> {V}", "misaligned"),
        (f'pto.vmi.vstore %v, %w, %p[0], %m {{dist_mode = "dintlv"}} : {V}, {V}, {UB}', "target-dependent"),
        (f"pto.vmi.vstore %v, %p[%c3] : {V}, {UB}", "misaligned"),
    ],
)
def test_a_bad_access_is_found(text, kind):
    assert kinds(attempt(PRELUDE + text, p=DATA[:64], **ARGS)) == [kind]


@pytest.mark.parametrize(("fence", "found"), [("", ["race"]), ('pto.mem_bar "VST_VLD"', [])])
def test_a_load_after_a_store_needs_a_fence(fence, found):
    scope = f"pto.vmi.vstore %v, %p[%c8] : {V}, {UB}\n{fence}\n%r = pto.vmi.vload %p[%c24] : {UB} -> {V}"
    assert kinds(attempt(f"{PRELUDE}pto.vecscope {{\n{scope}\n}}", p=DATA, **ARGS)) == found


def test_two_stores_of_different_vectors_need_a_fence():
    scope = f"pto.vmi.vstore %v, %p[%c8] : {V}, {UB}\npto.vmi.vstore %w, %p[%c24] : {V}, {UB}"
    assert kinds(attempt(f"{PRELUDE}pto.vecscope {{\n{scope}\n}}", p=DATA, **ARGS)) == ["race"]
