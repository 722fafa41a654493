import pytest
from support import only_finding, tile

from ptodbg.explain.blame import findings_of
from ptodbg.launch.options import LaunchOptions
from ptodbg.program.source import Source
from ptodbg.replay.execution import Execution


def printed(text, **args):
    execution = Execution(Source("<text>", text), LaunchOptions(args=args))
    execution.advance()
    assert findings_of(execution) == []
    return "".join(piece for _, piece in execution.output)


def test_a_tile_shows_its_valid_region_and_what_is_undefined():
    style = "{printFormat = #pto<print_format width8_precision2>}"
    text = f"pto.tprint ins(%t : {tile('2x8xf32', 'valid=1x2')}) {style}"
    _, first, rule, second = printed(text, t=[1.5, 2]).splitlines()
    assert first.split() == ["1.50", "2.00", "|", *"??????"]
    assert set(rule) == {"-"}
    assert second.split() == [*"??|??????"]


def test_a_view_is_printed_row_by_row():
    lines = printed("pto.tprint ins(%v : !pto.partition_tensor_view<1x2x2xi32>)", v="arange").splitlines()
    assert [line.split() for line in lines[1:]] == [["0", "1"], ["2", "3"]]


@pytest.mark.parametrize(
    ("format", "type", "value", "expected"),
    [("x=%+06.2f%%", "f32", 1.5, "x=+01.50%"), ("%lld", "i64", -3, "-3"), ("%x", "i32", -1, "ffffffff")],
)
def test_print_is_printf(format, type, value, expected):
    assert printed(f'pto.print ins("{format}", %x : {type})', x=value) == expected


def test_a_trap_is_an_error():
    assert "pto.trap" in only_finding("pto.trap").message


@pytest.mark.parametrize(("loc", "expected"), [("mat", "is not in L1"), ("left", "is in GM, UB, L1 or L0C")])
def test_not_every_memory_can_be_printed(loc, expected):
    types = f"{tile('16x16xf16', loc=loc)}, !pto.partition_tensor_view<16x16xf16>"
    assert expected in only_finding(f"pto.tprint ins(%t, %tmp : {types})").message
