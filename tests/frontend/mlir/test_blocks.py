import pytest
from support import run

import ptodbg

CUSTOM = """cf.switch %flag : i8, [
    default: ^done(%a : i32),
    3: ^done(%b : i32),
    255: ^other
  ]"""
GENERIC = """"cf.switch"(%flag, %a, %b)[^done, ^done, ^other] <{case_operand_segments = array<i32: 1, 0>,
    case_values = dense<[3, -1]> : vector<2xi8>, operandSegmentSizes = array<i32: 1, 1, 1>}>
    : (i8, i32, i32) -> ()"""


@pytest.mark.parametrize("switch", [CUSTOM, GENERIC], ids=["custom", "generic"])
@pytest.mark.parametrize(("flag", "expected"), [(0, 10), (3, 20), (-1, 30)])
def test_a_switch_takes_its_case(switch, flag, expected):
    text = f"""func.func @f(%flag: i8, %a: i32, %b: i32) -> i32 {{
      {switch}
    ^other:
      %sum = arith.addi %a, %b : i32
      return %sum : i32
    ^done(%r: i32):
      return %r : i32
    }}"""
    assert run(text, flag=flag, a=10, b=20)["ret0"].array == expected


OUT_OF_ORDER = """func.func @f(%a: i32, %c: i1) -> i32 {
  cf.br ^first(%a : i32)
^second:
  %r = scf.if %c -> i32 {
    %sum = arith.addi %square, %passed : i32
    scf.yield %sum : i32
  } else {
    scf.yield %square : i32
  }
  return %r : i32
^first(%passed: i32):
  %square = arith.muli %passed, %passed : i32
  cf.br ^second
}"""


def test_a_block_may_use_what_a_later_one_defines():
    assert [run(OUT_OF_ORDER, a=5, c=c)["ret0"].array for c in (True, False)] == [30, 25]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("cf.br ^first(%a : i32)", "cf.cond_br %c, ^first(%a : i32), ^second", "before it is set"),
        ("muli %passed, %passed", "muli %passed, %square", "before it is set"),
        ("%square =", "%other =", "5:23: .*%square is not defined"),
        ("^first(%a :", "^first(%square :", "2:16: .*%square is not defined"),
    ],
)
def test_a_value_must_still_be_set_before_its_use(old, new, words):
    with pytest.raises(ptodbg.Error, match=words):
        ptodbg.loads(OUT_OF_ORDER.replace(old, new))
