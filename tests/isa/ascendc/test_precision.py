import numpy as np
import pytest
from reg_calls import assert_holds, compute, finding, launch

TINY = 2.0**-130


@pytest.mark.parametrize(
    ("name", "function"),
    {"Exp": np.exp, "Ln": np.log, "Log": np.log, "Log2": np.log2, "Log10": np.log10, "Sqrt": np.sqrt}.items(),
)
@pytest.mark.parametrize(("type", "tolerance"), [("half", 1e-3), ("float", 3e-7)])
def test_functions(name, function, type, tolerance):
    result = compute(f"{name}(c, a, m)", 3, a=(type, [0.5, 2, 9]), c=type)["c"].array
    np.testing.assert_allclose(result[:4], [*function([0.5, 2, 9]), 0], rtol=tolerance)


@pytest.mark.parametrize(
    ("name", "operands", "flushed", "kept"),
    [
        ("Exp", [-100], 0, np.exp(-100)),
        ("Log2", [TINY], -np.inf, -130),
        ("Sqrt", [TINY], 0, 2.0**-65),
        ("Div", [2.0**-100, 2.0**30], 0, TINY),
        ("Div", [2.0**-10, -TINY], -np.inf, -(2.0**120)),
    ],
)
def test_subnormals_are_flushed_unless_the_mode_keeps_them(name, operands, flushed, kept):
    sources = {role: ("float", [operand]) for role, operand in zip("ab", operands, strict=False)}
    fields = f"ZEROING, {'false, ' * (name in ('Div', 'Sqrt'))}{name}Algo::PRECISION_1ULP_FTZ_FALSE"
    listed = ", ".join(sources)
    body = f"""static constexpr {name}SpecificMode mode = {{{fields}}};
        {name}(c, {listed}, m); {name}<float, &mode>(d, {listed}, m)"""
    debugger = compute(body, 1, **sources, c="float", d="float")
    assert_holds(debugger["c"], [flushed])
    assert_holds(debugger["d"], [kept])


@pytest.mark.parametrize(
    ("type", "left", "right", "expected"),
    [
        ("int64_t x2", [-7, 2**62 + 1], [2, 1], [-3, 2**62 + 1]),
        ("uint16_t", [65535], [2], [32767]),
        ("complex64", [-5 + 10j], [1 + 2j], [3 + 4j]),
    ],
)
def test_division(type, left, right, expected):
    assert_holds(
        compute("Div(c, a, b, m)", len(left), a=(type, left), b=(type, right), c=type)["c"], expected
    )


@pytest.mark.parametrize(("type", "severity"), [("int32_t", "error"), ("int64_t x2", "warning")])
def test_only_64_bit_division_by_zero_has_a_result(type, severity):
    debugger = launch("Div(c, a, b, m)", 2, a=(type, [6]), b=(type, [3, 0]), c=type)
    assert [(each.kind, each.severity) for each in debugger.findings] == [("divide-by-zero", severity)]
    quotients = debugger["c"]
    assert quotients.array[1] == -1 if severity == "warning" else not quotients.defined[1]


def test_high_precision_is_not_for_half():
    body = "static constexpr DivSpecificMode mode = {ZEROING, true}; Div<half, &mode>(a, a, a, m)"
    assert "precisionMode" in finding(body, a=("half", [1])).message
