import pytest
from support import attempt, only_finding, run, tile

TILE = tile("2x8xi32", "valid=2x3")
ARRAY, EVENTS = "!pto.local_array<2x3xi32>", "!pto.eventid_array<4>"
STRUCT = "!pto.struct<i8, !pto.struct<f32, i32>>"


def test_an_offset_counts_whole_rows():
    text = f"""
        %x = pto.tgetval ins(%t, 9 : {TILE}, index) outs : i32
        pto.tsetval ins(2, %x : index, i32) outs(%t : {TILE})
    """
    assert run(text, t=[[1, 2, 3], [4, 5, 6]])["%t"].array[0, :3].tolist() == [1, 2, 5]


def test_an_offset_past_the_tile():
    text = f"%t = pto.alloc_tile addr = 0 : {TILE}\n%x = pto.tgetval ins(%t, 16 : {TILE}, index) outs : i32"
    assert only_finding(text).kind == "out-of-bounds"


def stack(declare, prefix, type, element, written, read):
    return f"""
        %a = pto.{declare} -> {type}
        %v = arith.constant 3 : {element}
        pto.{prefix}_set %a{written}, %v : {type}{"" if type == EVENTS else f", {element}"}
        %x = pto.{prefix}_get %a{read} : {type}{"" if type == EVENTS else f" -> {element}"}
    """


@pytest.mark.parametrize(
    ("kind", "one", "other", "outside", "finding"),
    [
        (("declare_local_array", "local_array", ARRAY, "i32"), [1, 2], [0, 2], [0, 3], "out-of-bounds"),
        (("declare_eventid_array", "eventid_array", EVENTS, "index"), [1], [0], [4], "out-of-bounds"),
        (("declare_struct", "struct", STRUCT, "i32"), [1, 1], None, [1, 2], "constraint"),
    ],
)
def test_the_stack_holds_what_was_set(kind, one, other, outside, finding):
    assert run(stack(*kind, one, one))["%x"].array == 3
    assert other is None or not run(stack(*kind, one, other))["%x"].defined
    assert attempt(stack(*kind, one, outside)).findings[0].kind == finding
