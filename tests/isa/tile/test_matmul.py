import numpy as np
import pytest
from cube_tiles import NN, ZZ, acc, bias, left, mat, placed, right, scaling, small
from support import attempt, dps, run, tile, valid_part

E8M0 = "!pto.f8E8M0"
LEFT, RIGHT, ACC = left("16x32xf16"), right("32x16xf16"), acc("16x16xf32")


def multiply(name="tmatmul", a=LEFT, b=RIGHT, c=ACC):
    return dps(name, {"a": a, "b": b}, {"c": c})


@pytest.mark.parametrize("target", ["a2a3", "a5"])
@pytest.mark.parametrize(
    ("source", "result"), [("f16", "f32"), ("bf16", "f32"), ("f32", "f32"), ("i8", "i32")]
)
def test_product(target, source, result):
    a, b = small(32, 64, dtype="i1"), small(64, 48, dtype="i1")
    text = multiply("tmatmul", left(f"32x64x{source}"), right(f"64x48x{source}"), acc(f"32x48x{result}"))
    assert (valid_part(run(text, target, a=a, b=b)["%c"]) == a.astype(int) @ b).all()


@pytest.mark.parametrize("start", ["", ".acc", ".bias"])
@pytest.mark.parametrize("is_mx", [False, True])
@pytest.mark.parametrize(("name", "m"), [("tmatmul", 16), ("tgemv", 1)])
def test_every_form(name, m, is_mx, start):
    c = acc(f"{m}x32xf32")
    args = {"a": small(m, 128), "b": small(128, 32)}
    ins = {"c": c} if start == ".acc" else {}
    a, b = args["a"], args["b"]
    if is_mx:
        args |= {"sa": 2 ** small(m, 4), "sb": 2 ** small(4, 32)}
        a, b = a * args["sa"].repeat(32, 1), b * args["sb"].repeat(32, 0)
    ins["a"] = left(f"{m}x128xf8E4M3FN")
    ins |= {"sa": scaling(f"{m}x4x{E8M0}", ZZ, "fractal=32")} if is_mx else {}
    ins["b"] = right("128x32xf8E5M2")
    ins |= {"sb": scaling(f"4x32x{E8M0}", NN, "fractal=32")} if is_mx else {}
    ins |= {"bias": bias("1x32xf32")} if start == ".bias" else {}
    first = {"": {}, ".acc": {"c": small(m, 32)}, ".bias": {"bias": small(1, 32)}}[start]
    debugger = run(dps(name + ".mx" * is_mx + start, ins, {"c": c}), **args, **first)
    assert (valid_part(debugger["%c"]) == a @ b + sum(first.values())).all()


def test_the_manuals_form_takes_its_sizes_from_the_inputs():
    text = "%c = pto.tmatmul %a, %b : (!pto.tile<...>, !pto.tile<...>) -> !pto.tile<...>"
    a, b = small(3, 5), small(5, 2)
    assert (valid_part(run(text, a=a, b=b)["%c"]) == a @ b).all()


@pytest.mark.parametrize("compact", [0, 1])
def test_a_short_left_operand_must_be_compact(compact):
    a = left("32x32xf16", "valid=10x32", f"compact={compact}")
    text = dps("tmov", {"m": mat("32x32xf16")}, {"a": a})
    text += multiply(a=a, b=right("32x32xf16"), c=acc("32x32xf32", "valid=10x32", "compact=1"))
    m, b = small(32, 32), small(32, 32).T
    debugger = attempt(text, m=m, b=b)
    assert (valid_part(debugger["%c"]) == m[:10] @ b).all() == bool(compact)
    assert [finding.severity for finding in debugger.findings] == ([] if compact else ["warning"])


def test_the_cube_adds_onto_dst():
    text = placed("first", ACC, 0) + placed("second", ACC, 1024)
    text += dps("tmatmul", {"a": LEFT, "b": RIGHT}, {"first": ACC})
    text += dps("tmatmul.acc", {"first": ACC, "a": LEFT, "b": RIGHT}, {"second": ACC})
    debugger = attempt(text)
    assert [finding.kind for finding in debugger.findings] == ["target-dependent"]
    assert not debugger["%second"].defined.any()


@pytest.mark.parametrize("binding", ["before", "after", "never"])
def test_scales_lie_at_a_sixteenth_of_their_operands_address(binding):
    a, sa = left("16x64xf8E5M2"), scaling(f"16x2x{E8M0}", ZZ, "fractal=32")
    bind = dps("tget_scale_addr", {"a": a}, {"sa": sa})
    text = placed("a", a, 1024) + placed("sa", sa, 0) + dps("tmov", {"m": mat("16x64xf8E5M2")}, {"a": a})
    text += bind * (binding == "before")
    text += dps("tmov", {"s": tile(f"16x2x{E8M0}", ZZ, "fractal=32", loc="mat")}, {"sa": sa})
    text += bind * (binding == "after")
    ins = {"a": a, "sa": sa, "b": right("64x16xf8E5M2"), "sb": scaling(f"2x16x{E8M0}", NN, "fractal=32")}
    text += dps("tmatmul.mx", ins, {"c": ACC})
    debugger = attempt(text, m="ones", b="ones", s=np.full((16, 2), 4.0), sb="ones")
    if binding == "never":
        assert not debugger["%c"].defined.any()
        assert "tget_scale_addr" in debugger.findings[0].fix
    else:
        assert debugger.findings == []
        assert (valid_part(debugger["%c"]) == 256).all()


@pytest.mark.parametrize(
    ("text", "target", "words"),
    [
        (multiply(a=mat("16x32xf16")), "a5", "lhs is in L0A"),
        (multiply(b=right("16x16xf16")), "a2a3", "rhs K×N"),
        (multiply(b=right("32x16xbf16")), "a5", "hold i8"),
        (multiply(a=left("16x32xf8E5M2"), b=right("32x16xf8E5M2")), "a2a3", "hold i8"),
        (multiply("tgemv"), "a2a3", "one valid row"),
        (dps("tget_scale_addr", {"a": LEFT}, {"s": scaling("16x4xf16")}), "a5", "divided by 32"),
    ],
)
def test_operand_rules(text, target, words):
    finding = attempt(text, target).findings[0]
    assert finding.kind == "constraint"
    assert words in finding.message


def test_the_rest_of_a_fractal_becomes_undefined():
    text = multiply(a=left("16x32xf16", "valid=3x32"), c=acc("16x16xf32", "valid=3x16"))
    full = dps("tmatmul", {"x": LEFT, "b": RIGHT}, {"whole": ACC})
    debugger = run(placed("whole", ACC, 0) + placed("c", acc("16x16xf32", "valid=3x16"), 0) + full + text)
    assert debugger["%whole"].defined.all(axis=1).tolist() == [True] * 3 + [False] * 13
