import numpy as np
import pytest
from support import attempt, dps, kinds, run, tile

from ptodbg.isa.define import records
from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.families import convert
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile

F32, F16 = tile("1x256xf32"), tile("1x256xf16")
DATA = np.arange(256, dtype="f4")[None]


@pytest.fixture
def declare(monkeypatch):
    """Makes `pto.tmade`, a cast with the given hazards."""

    def body(core: Core, src: Tile, tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]) -> None:
        core.write(dst, convert(core.read(src), dst.element))

    def with_hazards(*hazards):
        monkeypatch.setitem(records._RECORDS, "pto.tmade", [])
        records.instruction("pto.tmade", "dst = src", pipe=Pipe.V, hazards=hazards)(body)

    return with_hazards


def placed(**tiles):
    """Tiles at their addresses. `src` is filled from the free name `data`."""
    text = "".join(
        f"%at_{name} = arith.constant {at} : i64\n%{name} = pto.alloc_tile addr = %at_{name} : {type}\n"
        for name, (at, type) in tiles.items()
    )
    return text + dps("tmov", {"data": tiles["src"][1]}, {"src": tiles["src"][1]})


@pytest.mark.parametrize(
    ("src", "dst", "shift", "is_spoilt"),
    [
        (F32, F32, 0, False),
        (F32, F32, 32, True),
        (F32, F32, 992, True),
        (F32, F32, 1024, False),
        (F32, F32, -32, False),
        (F16, F32, 0, True),
        (F16, F32, -512, False),
        (F32, F16, 0, False),
        (F32, F16, 512, True),
    ],
)
def test_a_result_may_not_land_on_what_is_still_to_be_read(declare, src, dst, shift, is_spoilt):
    declare()
    text = placed(src=(4096, src), dst=(4096 + shift, dst)) + dps("tmade", {"src": src}, {"dst": dst})
    debugger = attempt(text, data=DATA.astype("f4" if src == F32 else "f2"))
    assert kinds(debugger) == (["overlap"] if is_spoilt else [])
    if is_spoilt:
        assert not debugger["%dst"].defined.any()
    else:
        np.testing.assert_array_equal(debugger["%dst"].array, DATA)


@pytest.mark.parametrize(
    ("target", "when", "expected"), [("a2a3", True, ["overlap"]), ("a2a3", False, []), ("a5", True, [])]
)
@pytest.mark.parametrize("dst", ["src", "dst"])
def test_in_place_is_refused_only_where_the_record_says(declare, dst, target, when, expected):
    declare(Apart("dst", "src", "it says so", on=A2A3, when=lambda o: when))
    text = placed(src=(0, F32), dst=(0, F32)) + dps("tmade", {"src": F32}, {dst: F32})
    assert kinds(attempt(text, target, data=DATA)) == expected


FIRST_16 = Clobbers("16 elements", lambda o: o.tmp.window(1, 16))


@pytest.mark.parametrize(("tmp", "at", "expected"), [("tmp", 992, 1), ("tmp", 1024, 0), ("src", 0, 1)])
def test_scratch_on_a_source(declare, tmp, at, expected):
    declare(FIRST_16, Apart("tmp", "src", "it says so"))
    text = placed(src=(0, F32), tmp=(at, F32), dst=(4096, F32))
    debugger = attempt(text + f"pto.tmade ins(%src, %{tmp} : {F32}, {F32}) outs(%dst : {F32})", data=DATA)
    assert kinds(debugger) == ["overlap"] * expected
    assert debugger["%dst"].defined.sum() == (0 if expected else 256)


def test_scratch_is_left_undefined_except_where_the_result_lands(declare):
    declare(FIRST_16)
    text = placed(src=(0, F32), tmp=(2048, F32), dst=(2080, F32))
    debugger = run(text + dps("tmade", {"src": F32, "tmp": F32}, {"dst": F32}), data=DATA)
    assert debugger["%tmp"].defined[0, :16].tolist() == [False] * 8 + [True] * 8
    np.testing.assert_array_equal(debugger["%dst"].array, DATA)


def flag(verb, source, destination, event):
    return f"pto.{verb}_flag[<PIPE_{source}>, <PIPE_{destination}>, <EVENT_ID{event}>]\n"


@pytest.mark.parametrize(
    ("ends", "expected"), [(("V", "S", 7), ["unbalanced-sync"]), (("V", "S", 6), []), (("V", "MTE3", 7), [])]
)
def test_a_borrowed_flag_must_be_down(declare, ends, expected):
    declare(Borrows(7, before="V→S S→V"))
    text = flag("set", *ends) + dps("tmade", {"src": F32}, {"dst": F32}) + flag("wait", *ends)
    assert kinds(attempt(text)) == expected


@pytest.mark.parametrize(
    ("borrows", "expected"), [(Borrows(0, after="V→S"), []), (Borrows(0, before="V→S"), ["race"])]
)
def test_borrowed_flags_order_the_pipes(declare, borrows, expected):
    declare(borrows)
    text = flag("set", "V", "M", 1) + flag("wait", "V", "M", 1) + dps("tmade", {"src": F32}, {"dst": F32})
    text += f"%c0 = arith.constant 0 : index\n%x = pto.tgetval ins(%dst, %c0 : {F32}, index) outs : f32"
    assert kinds(attempt(text)) == expected


@pytest.mark.parametrize(
    ("src", "dst", "expected"),
    [
        ("[0, 1]", "[64, 1]", ["overlap"]),
        ("[0, 1], offset: 192", "[64, 1]", []),
        ("[0, 1]", "[0, 1]", []),
    ],
    ids=["overwritten, then read again", "overwritten last", "an accumulator"],
)
def test_a_source_that_every_row_reads(src, dst, expected):
    space = "#hivm.address_space<ub>"
    whole, text = f"memref<256xf32, {space}>", ""
    types = {name: f"memref<4x64xf32, strided<{at}>, {space}>" for name, at in (("src", src), ("dst", dst))}
    for name, layout in (("src", src), ("dst", dst)):
        strides, _, offset = layout.partition(", offset: ")
        text += f"%{name} = memref.reinterpret_cast %x to offset: [{offset or 0}], sizes: [4, 64], "
        text += f"strides: {strides} : {whole} to {types[name]}\n"
    text += f"hivm.hir.vabs ins(%src : {types['src']}) outs(%dst : {types['dst']})"
    assert kinds(attempt(text, "a2a3")) == expected
