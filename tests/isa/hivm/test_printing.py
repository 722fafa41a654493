import pytest
from support import only_finding, run


def debug(type, hex="false"):
    return f'hivm.hir.debug {{debugtype = "{type}", hex = {hex}, prefix = "x:"}} %x : tensor<2xi16>'


@pytest.mark.parametrize(("hex", "expected"), [("false", "x: [1, -2]"), ("true", "x: [0x0001, 0xfffe]")])
def test_print(hex, expected):
    assert expected in run(debug("print", hex), x=[1, -2]).output


def test_assert():
    run(debug("assert"), x=[1, 1])
    assert "1 of the 2" in only_finding(debug("assert"), x=[1, 0]).message
