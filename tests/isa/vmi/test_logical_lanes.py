"""VMI's ops between vectors, on widths that fill no whole number of registers."""

import numpy as np
import pytest
from logical import attempt_vmi, gives, index, signless, vec
from registers import BF16, E4M3, compute
from support import attempt, run

import ptodbg

LANES = np.arange(100)
X, Y, Z = np.random.default_rng(0).integers(-40, 40, (3, 100)).astype("f4") / 4 + np.float32(0.125)
A, B = np.random.default_rng(1).integers(-(2**31), 2**31, (2, 100)).astype("i4")
UA, UB, COUNTS = A.view("u4"), B.view("u4"), (LANES % 32).astype("i4")
SOME, OTHERS, ALL = LANES % 3 != 0, LANES < 37, LANES >= 0
TWO = np.float32(2)


def rounded(function, numbers):
    return function(numbers.astype("f8")).astype("f4")


LANE_BY_LANE = {
    "vadd addf": (X + Y, X, Y),
    "vadd addi": (A + B, A, B),
    "vsub subf": (X - Y, X, Y),
    "vsub subi": (A - B, A, B),
    "vmul mulf": (X * Y, X, Y),
    "vmul muli": (A * B, A, B),
    "vdiv divf": (X / Y, X, Y),
    "vmax maxf": (np.maximum(X, Y), X, Y),
    "vmax maxi": (np.maximum(A, B), A, B),
    "vmin minf": (np.minimum(X, Y), X, Y),
    "vmin mini": (np.minimum(A, B), A, B),
    "vneg negf": (-X, X),
    "vneg negi": (-A, A),
    "vabs absf": (abs(X), X),
    "vabs absi": (abs(A), A),
    "vsqrt sqrt": (np.sqrt(abs(X)), abs(X)),
    "vexp exp": (rounded(np.exp, X), X),
    "vln ln": (rounded(np.log, abs(X)), abs(X)),
    "vrelu relu": (X.clip(0), X),
    "vand andi": (A & B, A, B),
    "vor ori": (A | B, A, B),
    "vxor xori": (A ^ B, A, B),
    "vnot not": (~A, A),
    "vshl shli": (A << COUNTS, A, COUNTS),
    "vshr shrsi": (A >> COUNTS, A, COUNTS),
    "vshr shrui": (UA >> COUNTS.view("u4"), UA, COUNTS.view("u4")),
    "vand mask_and": (SOME & OTHERS, SOME, OTHERS),
    "vor mask_or": (SOME | OTHERS, SOME, OTHERS),
    "vxor mask_xor": (SOME ^ OTHERS, SOME, OTHERS),
    "vnot mask_not": (~SOME, SOME),
    "vsel select": (np.where(SOME, X, Y), SOME, X, Y),
    "vadds": (np.where(SOME, X + 2, 0), X, TWO, SOME),
    "vmuls": (np.where(SOME, X * 2, 0), X, TWO, SOME),
    "vmaxs": (np.where(SOME, X.clip(2), 0), X, TWO, SOME),
    "vmins": (np.where(SOME, X.clip(None, 2), 0), X, TWO, SOME),
    "vshls": (np.where(SOME, A << 3, 0), A, np.int16(3), SOME),
    "vshrs": (np.where(SOME, A >> 3, 0), A, np.int16(3), SOME),
    "fma": (X * Y + Z, X, Y, Z),
    "vmula": (X + Y * Z, X, Y, Z),
    "vaxpy": (2 * X + Y, X, Y, TWO, ALL),
    "vlrelu": (np.where(X > 0, X, 2 * X), X, TWO, ALL),
    "vprelu": (np.where(X > 0, X, Y * X), X, Y, ALL),
    "vexpdif": (np.where(SOME, rounded(np.exp, X - Y), 0), X.astype("f2"), Y.astype("f2"), SOME),
    "vmull": ([A * B * SOME, (A.astype("i8") * B >> 32).astype("i4") * SOME], A, B, SOME),
    "vaddc": ([(UA + UB) * SOME, (UA > ~UB) & SOME], UA, UB, SOME),
    "vaddcs": ([(~UA + UA + OTHERS) * SOME, OTHERS & SOME], ~UA, UA, OTHERS, SOME),
    "cmpf": (X <= Y, "ole", X, Y),
    "cmpi": (UA < UB, "ult", signless(A), signless(B)),
    "vbrc broadcast": (np.full(100, TWO), TWO),
    "broadcast vbrc": (np.full(100, X[0]), X[:1]),
    "vci iota": (LANES.astype("f4") + 2, TWO),
    "create_mask": (OTHERS, index(37)),
    "pset": (ALL, "PAT_ALL"),
    "pge": (OTHERS, "PAT_VL37"),
    "plt": ([ALL, np.int32(37)], np.int32(137)),
    "vinterpret_cast bitcast": (X.view("u2"), X),
    "vintlv": (list(np.c_[X, Y].reshape(2, 100)), X, Y, ALL),
    "vdintlv": ([np.r_[X, Y][::2], np.r_[X, Y][1::2]], X, Y, ALL),
    "channel_split": (list(X.reshape(25, 4).T), X),
    "channel_merge": (np.c_[X, Y, Z].ravel(), X, Y, Z),
    "vselr": (X[COUNTS], X, COUNTS),
    "compress": (np.r_[X[SOME], np.zeros(34, "f4")], X, SOME),
    "active_prefix_index": ((SOME.cumsum() - SOME).astype("i4"), SOME),
    "vcmax reduce_maxf": (X[SOME].max(keepdims=True), X, SOME),
    "vcmin reduce_minf": (X[SOME].min(keepdims=True), X, SOME),
    "vcmax reduce_maxi": (A[SOME].max(keepdims=True), A, SOME),
    "vcmin reduce_mini": (A[SOME].min(keepdims=True), A, SOME),
    "vcadd reduce_addi": (A[SOME].sum(dtype="i4", keepdims=True), A, SOME),
    "vdhist": (
        np.bincount(COUNTS[SOME], minlength=256).astype("u2") + 1,
        np.ones(256, "u2"),
        COUNTS.astype("u1"),
        SOME,
    ),
    "vchist": (
        np.bincount(COUNTS, minlength=128).cumsum().astype("u2"),
        np.zeros(128, "u2"),
        COUNTS.astype("u1"),
        ALL,
    ),
    "vcvt extf": (X, X.astype(BF16)),
    "vcvt sitofp": (A.astype("f4"), A),
    "vcvt extsi": (A.astype("i1").astype("i4"), A.astype("i1")),
    "vcvt extui": (A.astype("u1").astype("u4"), A.astype("u1")),
}


@pytest.mark.parametrize("names", LANE_BY_LANE)
def test_each_spelling(names):
    expected, *operands = LANE_BY_LANE[names]
    for name in names.split():
        gives(expected, name, *operands)


def by_group(function, numbers, filler):
    return function(np.where(SOME, numbers, filler).reshape(4, 25), 1).astype(numbers.dtype)


WITH_ATTRIBUTES = [
    ("vcmp", 'cmp = "lt"', (X < Y) & SOME, X, Y, SOME),
    ("vcmp", 'cmp = "gt"', (A > B) & SOME, A, B, SOME),
    ("vcmp", 'cmp = "gt"', (UA > UB) & SOME, signless(A), signless(B), SOME),
    ("vcmps", 'cmp = "oge"', (X >= 2) & SOME, X, TWO, SOME),
    ("vbrc", "group = 4", X[:4].repeat(25), X[:4]),
    ("group_broadcast", "num_groups = 4", X[:4].repeat(25), X[:4]),
    ("vci group_iota", 'order = "DESC", group = 4', 2 - (LANES % 25).astype("f4"), TWO),
    ("create_group_mask", "num_groups = 4, group_size = 25", LANES % 25 < 7, index(7)),
    ("pge", "group = 4", LANES % 25 < 7, "PAT_VL7"),
    ("vcadd reduce_addf", "reassoc", X[SOME].sum(keepdims=True), X, SOME),
    ("vcadd", "group = 4, reassoc", by_group(np.sum, X, 0), X, SOME),
    ("group_reduce_addf", "num_groups = 4, reassoc", by_group(np.sum, X, 0), X, SOME),
    ("group_reduce_addi", "num_groups = 4", by_group(np.sum, A, 0), A, SOME),
    ("group_reduce_maxf", "num_groups = 4", by_group(np.max, X, -99), X, SOME),
    ("group_reduce_minf", "num_groups = 4", by_group(np.min, X, 99), X, SOME),
    ("group_reduce_maxi", "num_groups = 4", by_group(np.max, UA, 0), UA, SOME),
    ("group_reduce_mini", "num_groups = 4", by_group(np.min, A, A.max()), A, SOME),
    ("vcvt truncf", 'saturate = "SAT"', (X * 64).clip(-448, 448).astype(E4M3), X * 64),
    ("vcvt fptosi", 'saturate = "SAT", rounding = "F"', np.floor(X).astype("i2"), X),
    ("vcvt fptoui", 'saturate = "SAT"', np.rint(X).clip(0).astype("u1"), X.astype("f2")),
    ("vcvt trunci", 'saturate = "NOSAT"', A.astype("i1"), A),
    ("vcvt trunci", 'saturate = "SAT"', A.clip(0, 255).astype("u1"), A),
    ("vcvt", 'saturate = "SAT"', UA.clip(0, 255).astype("u1"), signless(A)),
]


@pytest.mark.parametrize("case", WITH_ATTRIBUTES, ids=lambda case: " ".join(case[:2]))
def test_attributes(case):
    names, attributes, expected, *operands = case
    for name in names.split():
        gives(expected, name, *operands, attributes=f"{{{attributes}}}")


def test_signless_integers_are_ordered_and_shifted_as_unsigned():
    to = vec(100, "i32")
    gives(np.maximum(UA, UB).view("i4"), "vmax", signless(A), signless(B), to=to)
    gives((UA >> 3).view("i4"), "vshrs", signless(A), np.int16(3), ALL, to=to)
    gives(UA.min(keepdims=True).view("i4"), "vcmin", signless(A), ALL, to=vec(1, "i32"))


def test_a_dropped_mask_is_said_where_it_matters():
    def says(mask):
        return any("drops its mask" in each.what for each in gives(X + Y, "vadd", X, Y, mask).assumptions)

    assert (says(SOME), says(ALL)) == (True, False)


def test_constants_and_a_static_shuffle():
    debugger = run(f"""
        %c = "pto.vmi.constant"() {{value = dense<[1, 2, 3, 4]> : tensor<4xi32>}} : () -> {vec(4, "i32")}
        %m = "pto.vmi.constant_mask"() {{value = dense<true> : tensor<3xi1>}} : () -> {vec(3, "pred")}
        %s = pto.vmi.shuffle %c[3, 0, 0] : {vec(4, "i32")} -> {vec(3, "i32")}""")
    assert (debugger["%s"].array.tolist(), debugger["%m"].array.tolist()) == ([4, 1, 1], [True] * 3)


def test_pairs_of_bf16_become_pairs_of_f4_and_back():
    pairs, nibbles, plain = vec(2, "!pto.bf16x2"), vec(2, "!pto.f4E2M1x2"), vec(4, "bf16")
    debugger = run(
        f"""%pairs = pto.vmi.vinterpret_cast %x : {plain} -> {pairs}
        %small = pto.vmi.vcvt %pairs {{rounding = "Z"}} : {pairs} -> {nibbles}
        %again = pto.vmi.vcvt %small : {nibbles} -> {pairs}
        %y = pto.vmi.vinterpret_cast %again : {pairs} -> {plain}""",
        x=np.array([0.5, -1.75, 5, 3], BF16),
    )
    assert debugger["%y"].array.astype("f4").tolist() == [0.5, -1.5, 4, 3]
    assert debugger["%again.unpacked"].array.tolist() == [0.5, -1.5, 4, 3]


@pytest.mark.parametrize("layout", ["contiguous", "deinterleaved = 2"])
def test_a_sum_has_the_bits_of_the_micro_ops_that_its_layout_gives(layout):
    numbers, every = np.random.default_rng(5).normal(size=128).astype("f4"), np.ones(128, bool)
    shares = numbers.reshape(2, 64) if layout == "contiguous" else numbers.reshape(64, 2).T
    low, high = (compute("vcadd", share.copy(), every[:64])[:1] for share in shares)
    operands = (numbers, vec(128, "f32", layout)), (every, vec(128, "b32", layout))
    gives(low + high, "vcadd", *operands, attributes="{group = 1, reassoc}")


@pytest.mark.parametrize(
    ("layout", "registers"),
    [
        ("contiguous", [LANES[:64], LANES[64:]]),
        ("deinterleaved = 2", [LANES[::2], LANES[1::2]]),
        ("block_deinterleaved = 4", [LANES[part == LANES // 8 % 4] for part in range(4)]),
        ("num_groups = 100, slots = 8", np.split(LANES, range(8, 100, 8))),
        ("contiguous, lane_stride = 2", np.split(LANES, [32, 64, 96])),
    ],
)
def test_a_layout_deals_lanes_to_registers_and_takes_them_back(layout, registers):
    whole, parts = vec(100, "f32", layout), ["!pto.vreg<64xf32>"] * len(registers)
    gives(X, "ensure_layout", (X, vec(100, "f32", "contiguous")), to=whole)
    debugger, filled = attempt_vmi("unpack", (X, whole), to=parts), []
    for number, lanes in enumerate(registers):
        part = debugger[f"%r{number}"]
        assert np.flatnonzero(part.defined).tolist() == [
            i * (1 + ("stride" in layout)) for i in range(len(lanes))
        ]
        assert part.array[part.defined].tolist() == X[lanes].tolist()
        filled.append((part.array.copy(), parts[0]))
    gives(X, "pack", *filled, to=whole)


def test_a_mask_keeps_its_lanes_under_any_layout():
    narrow, wide = vec(100, "b16", "contiguous"), vec(100, "b32", "deinterleaved = 2")
    gives(SOME, "ensure_mask_granularity", (SOME, narrow), to=vec(100, "b32", "contiguous"))
    gives(SOME, "ensure_mask_layout", (SOME, vec(100, "b32", "contiguous")), to=wide)
    odd = attempt_vmi("unpack", (SOME, wide), to=["!pto.mask<b32>"] * 2)["%r1"]
    assert odd.array[:50].tolist() == SOME[1::2].tolist()


@pytest.mark.parametrize(
    ("name", "operands", "options", "kind", "words"),
    [
        ("vadd", (X, Y[:64]), {}, "constraint", "same type"),
        ("vadds", (X, TWO, SOME[:64]), {}, "constraint", "mask has the lanes"),
        ("vadd", (X, Y, SOME), {"attributes": '{pmode = "merge"}'}, "unsupported", "vsel"),
        ("vcadd", (X, SOME), {"to": vec(1, "f32")}, "constraint", "reassoc"),
        ("vcmax", (X, SOME), {"to": vec(8, "f32"), "attributes": "{group = 8}"}, "constraint", "divides"),
        ("vcvt", (X,), {"to": vec(100, "f16")}, "constraint", "saturate is given"),
        ("vcvt", (signless(A),), {"to": vec(100, "f32")}, "constraint", "converts between"),
        ("bitcast", (X,), {"to": vec(100, "f16")}, "constraint", "as many bits"),
        ("unpack", (X,), {"to": "!pto.vreg<64xf32>"}, "constraint", "layout"),
    ],
)
def test_what_cannot_run_is_named(name, operands, options, kind, words):
    finding = attempt_vmi(name, *operands, **options).findings[0]
    assert (finding.kind, words in f"{finding.message} {finding.fix}") == (kind, True)


@pytest.mark.parametrize(
    "type",
    [vec(0, "f32"), vec(8, "i1"), vec(8, "pred", "contiguous"), "!pto.vmi.vreg", "!pto.vmi.vreg<f32>"]
    + [
        vec(8, "f32", layout)
        for layout in ("deinterleaved = 3", "num_groups = 4", "contiguous, slots = 1", "odd")
    ],
)
def test_a_bad_type_is_a_syntax_error(type):
    with pytest.raises(ptodbg.Error, match=r"expected|cannot hold|layout"):
        attempt(f"%y = pto.vmi.vnot %x : {type} -> {type}")


def test_a_type_may_be_pasted_as_the_manual_writes_it():
    text = "%y = pto.vmi.vneg %x : !pto.vmi.vreg<100×f32> -> !pto.vmi.vreg<100×f32>"
    debugger = ptodbg.loads(text, args={"x": X})
    debugger.run()
    assert debugger["y"].array.tolist() == (-X).tolist()
