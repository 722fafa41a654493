import numpy as np
import pytest
from support import attempt, dps, only_finding, run, tile, valid_part

SRC, OPEN = tile("8x16xi32"), tile("8x16xi32", "valid=?x?")
NUMBERS = np.arange(128, dtype="i4").reshape(8, 16)


@pytest.mark.parametrize(
    ("text", "type", "expected"),
    [
        ("subview %src[2, 8] sizes [4, 8]", tile("4x8xi32"), NUMBERS[2:6, 8:]),
        ("subview %src[2, 8] sizes [4, 8] valid [1, 3]", tile("4x8xi32", "valid=?x?"), NUMBERS[2:3, 8:11]),
        ("treshape %src", tile("16x8xi32"), NUMBERS.reshape(16, 8)),
        ("treshape %src", tile("16x8xi32", "blayout=col_major"), NUMBERS.T),
        ("bitcast %src", tile("8x16xf32"), NUMBERS.view("f4")),
    ],
)
def test_an_alias_shows_the_same_bytes(text, type, expected):
    alias = run(f"%r = pto.{text} : {SRC} -> {type}", src=NUMBERS)["%r"]
    assert valid_part(alias).tolist() == expected.tolist()


def test_a_subview_past_the_edge():
    text = f"%r = pto.subview %src[6, 0] sizes [4, 16] : {SRC} -> {tile('4x16xi32')}"
    assert "[6:10, 0:16] of %src" in only_finding(text).message


@pytest.mark.parametrize(
    ("text", "type", "words"),
    [
        ("subview %src[0, 0] sizes [4, 8]", tile("4x16xi32"), "shape is sizes"),
        ("subview %src[0, 0] sizes [4, 8]", tile("4x8xi32", "valid=?x8"), "valid is given"),
        ("treshape %src", tile("8x8xi32"), "number of bytes"),
        ("bitcast %src", tile("8x16xi64"), "no more bytes"),
    ],
)
def test_rules(text, type, words):
    assert words in attempt(f"%r = pto.{text} : {SRC} -> {type}").findings[0].message


def test_the_valid_region_changes_in_place():
    debugger = run(f"""
        %t = pto.alloc_tile valid_row = 8 valid_col = 16 : {OPEN}
        pto.set_validshape %t, 3, 5 : {OPEN}
        %a, %b = pto.get_validshape %t : {OPEN}
        %c = pto.tile_valid_rows %t : {OPEN} -> index
        %d = pto.tile_valid_cols %t : {OPEN} -> index
    """)
    assert [debugger[f"%{name}"].array for name in "abcd"] == [3, 5, 3, 5]


def test_treshape_may_name_its_destination():
    text = dps("treshape", {"src": SRC}, {"dst": tile("16x8xi32")})
    assert valid_part(run(text, src=NUMBERS)["%dst"]).tolist() == NUMBERS.reshape(16, 8).tolist()


def test_only_the_scalar_pipe_may_use_a_subview_that_starts_inside_a_block():
    part = tile("1x8xi32")
    cut = f"%r = pto.subview %src[0, 4] sizes [1, 8] : {SRC} -> {part}\n"
    run(f"{cut} %x = pto.tgetval ins(%r, 0 : {part}, index) outs : i32")
    assert only_finding(cut + dps("tadd", {"r": part, "b": part}, {"c": part})).kind == "misaligned"


def test_a_dynamic_offset_may_pick_any_row_of_an_nz_tile():
    nz = ("blayout=col_major", "slayout=row_major")
    whole, row = tile("32x16xi32", *nz), tile("16x16xi32", "valid=1x16", *nz)
    text = f"%r = pto.subview %src[%i, 0] sizes [16, 16] : {whole} -> {row}"
    assert valid_part(run(text, src="arange", i=17)["%r"]).tolist() == [list(range(17 * 16, 18 * 16))]


def test_only_an_open_valid_region_can_be_set():
    type = tile("8x8xf32")
    text = f"%t = pto.alloc_tile : {type}\npto.set_validshape %t, 2, 2 : {type}"
    assert "`?` for both" in only_finding(text).message
