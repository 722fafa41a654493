import numpy as np
import pytest
from support import attempt, only_finding, run
from ub_kernels import B16, B32, defined, kernel, ptr, vreg

P, V = ptr("i32"), vreg("i32")
TABLE = np.arange(100, 300, dtype="i4")


def gather(op="vgather2", src="i32", offsets="i32", mask=B32, result="i32"):
    types = ptr(src), vreg(offsets), mask
    body = f"%v = pto.{op} %src, %offsets, %m : {', '.join(types)} -> {vreg(result)}"
    return kernel(body, **dict(zip(("src", "offsets", "m"), types, strict=True)))


@pytest.mark.parametrize(
    ("text", "table", "lanes"),
    [
        (gather(), TABLE, 64),
        (gather("vgather2_bc"), TABLE, 64),
        (gather("vgather2", "i16", "ui16", B16, "i16"), TABLE.astype("i2"), 128),
        (gather("vgather2", "i8", "ui16", B16, "i16"), TABLE.astype("i1"), 128),
    ],
)
def test_active_lanes_gather_and_the_others_may_point_anywhere(text, table, lanes):
    active = [i % 3 > 0 for i in range(lanes)]
    offsets = [i * 7 % 200 if on else 30000 for i, on in enumerate(active)]
    expected = [int(table[i]) % 256**table.itemsize if i < 200 else 0 for i in offsets]
    assert defined(run(text, src=table, offsets=offsets, m=np.array(active))["%v"]) == expected


def test_an_active_index_must_be_in_bounds():
    assert only_finding(gather(), src=TABLE, offsets=[200] * 64, m="ones").kind == "out-of-bounds"


def test_an_active_index_must_be_defined():
    body = f"%i = pto.vlds %few[0] : {P} -> {V}\n%v = pto.vgather2 %src, %i, %m : {P}, {V}, {B32} -> {V}"
    finding = only_finding(kernel(body, few=P, src=P, m=B32), few=[0, 1], src=TABLE, m="ones")
    assert (finding.kind, finding.severity) == ("uninitialized", "error")
    assert "%i[2]" in finding.message


def test_blocks_are_gathered_by_byte_offset():
    offsets, text = [32 * (7 - i) for i in range(8)] + [1] * 56, gather("vgatherb")
    expected = [100 + 8 * (7 - i // 8) + i % 8 if i < 24 else 0 for i in range(64)]
    assert defined(run(text, src=TABLE, offsets=offsets, m=np.arange(64) < 3)["%v"]) == expected
    assert only_finding(text, src=TABLE, offsets=[4] * 64, m="ones").kind == "misaligned"


def scatter(element="i32", offsets="i32", mask=B32):
    body = "pto.vscatter %v, %dst, %offsets, %m"
    return kernel(body, v=vreg(element), dst=ptr(element), offsets=vreg(offsets), m=mask)


@pytest.mark.parametrize(
    ("text", "count", "lanes", "expected"),
    [(scatter(), 64, 64, [0, 0, 3, 2, 1]), (scatter("ui8", "ui16", B16), 256, 128, [0, 0, 5, 3, 1])],
)
def test_scatter(text, count, lanes, expected):
    value, offsets = [(i + 1) % 256 for i in range(count)], [4, 3, 2] + [0] * (lanes - 3)
    assert (
        defined(run(text, v=value, dst=[0] * 5, offsets=offsets, m=np.arange(lanes) < 3)["%dst"]) == expected
    )


def test_lanes_that_scatter_to_one_address_must_agree():
    assert defined(run(scatter(), v="ones", dst=[0], offsets="zeros", m="ones")["%dst"]) == [1]
    debugger = attempt(scatter(), v="arange", dst=[0], offsets="zeros", m="ones")
    assert [finding.kind for finding in debugger.findings] == ["target-dependent"]
    assert defined(debugger["%dst"]) == [None]


@pytest.mark.parametrize(("results", "types", "first"), [("%v", V, 108), ("%v, %next", f"{V}, {P}", 100)])
def test_a_strided_load_takes_every_block_that_has_an_active_lane(results, types, first):
    text = kernel(f"{results} = pto.vsldb %src, 3, 1, %m : {P}, i16, i16, {B32} -> {types}", src=P, m=B32)
    expected = [*range(first, first + 8), *range(first + 24, first + 32), *[0] * 48]
    assert defined(run(text, src=TABLE, m=np.arange(64) < 9)["%v"]) == expected


def test_a_strided_store_writes_active_lanes_only():
    text = kernel("pto.vsstb %v, %dst, 2, 1, %m", v=V, dst=P, m=B32)
    debugger = run(text, v=TABLE[:64], dst=[0] * 26, m=np.arange(64) < 9)
    assert defined(debugger["%dst"]) == [*[0] * 8, *range(100, 108), *[0] * 8, 108, 0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (gather(offsets="si32"), "unsigned or signless"),
        (gather(mask=B16), "mask is as wide as offsets"),
        (gather(result="f32"), "result holds src's elements"),
        (gather("vgather2", "ui8", "ui16", B16, "i16"), "result holds src's elements"),
        (scatter("ui8", "ui32", B16), "else 16-bit"),
    ],
)
def test_operand_rules(text, words):
    assert words in attempt(text).findings[0].message


@pytest.mark.parametrize(
    ("op", "length"),
    [
        (f"vsldb %src, 3, 0, %m : {P}, i16, i16, {B32}", 8),
        (f"vgather2 %src, %offsets, %m : {P}, {V}, {B32}", 9),
    ],
)
def test_what_is_masked_off_is_not_read(op, length):
    text = kernel(f"%v = pto.{op} -> {V}", src=P, offsets=V, m=B32)
    table = np.arange(length, dtype="i4")
    assert not attempt(text, src=table, offsets=np.arange(64) * 8, m=np.arange(64) < 2).findings
    assert (
        only_finding(text, src=table, offsets=np.arange(64) * 8, m=np.arange(64) < 9).kind == "out-of-bounds"
    )
