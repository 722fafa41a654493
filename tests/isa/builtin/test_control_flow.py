"""scf, cf and func."""

import pytest
from support import only_finding, run

HELPERS = """
func.func private @twice(%x: index) -> index {
  %y = arith.addi %x, %x : index
  return %y : index
}
func.func private @forever(%x: index) -> index {
  %y = func.call @forever(%x) : (index) -> index
  return %y : index
}
func.func private @elsewhere(index) -> index
"""


def program(body):
    """The body takes %n, and gives %r."""
    return f"""{HELPERS}
    func.func @main(%n: index) -> index {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %small = arith.cmpi slt, %n, %c2 : index
      {body}
      return %r : index
    }}"""


FOR = """%r = scf.for %i = %c1 to %n step %c2 iter_args(%sum = %c0) -> index {
  %next = arith.addi %sum, %i : index
  scf.yield %next : index
}"""
SWAPPING_FOR = """
%r, %other = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c1, %b = %c2) -> (index, index) {
  scf.yield %b, %a : index, index
}"""
IF = "%r = scf.if %small -> index { scf.yield %c1 : index } else { scf.yield %n : index }"
WHILE = """%r = scf.while (%x = %c1) : (index) -> index {
  %more = arith.cmpi slt, %x, %n : index
  scf.condition(%more) %x : index
} do {
^bb0(%y: index):
  %z = arith.muli %y, %c2 : index
  scf.yield %z : index
}"""
SWITCH = """%r = scf.index_switch %n -> index
case 0 { scf.yield %c2 : index }
case 5 { scf.yield %c1 : index }
default { scf.yield %n : index }"""
BRANCHES = """cf.cond_br %small, ^done(%c2 : index), ^large
^large:
  cf.br ^done(%n : index)
^done(%r: index):"""


@pytest.mark.parametrize(
    ("body", "results"),
    [
        (FOR, {0: 0, 7: 1 + 3 + 5}),
        (SWAPPING_FOR, {2: 1, 3: 2}),
        (IF, {0: 1, 7: 7}),
        (WHILE, {0: 1, 9: 16}),
        (SWITCH, {0: 2, 5: 1, 7: 7}),
        (BRANCHES, {0: 2, 7: 7}),
        ("%r = scf.execute_region -> index { scf.yield %n : index }", {7: 7}),
        ("%r = pto.fusion_region { pto.yield(%n) : (index) -> () } : index", {7: 7}),
        ("%r = scope.scope : () -> index { scope.return %n : index }", {7: 7}),
        ("%r = func.call @twice(%n) : (index) -> index", {7: 14}),
    ],
    ids=["for", "swapping for", "if", "while", "switch", "branches", "region", "fusion", "scope", "call"],
)
def test_results(body, results):
    assert {n: run(program(body), n=n)["%r"].array.item() for n in results} == results


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (FOR.replace("step %c2", "step %c0"), "constraint", "never ends"),
        (f'cf.assert %small, "too big"\n{IF}', "constraint", "too big"),
        ("%r = func.call @forever(%n) : (index) -> index", "capacity", "nested"),
        ("%r = func.call @elsewhere(%n) : (index) -> index", "unsupported", "only declared"),
        ("%r = func.call @missing(%n) : (index) -> index", "constraint", "no function @missing"),
    ],
)
def test_faults(body, kind, words):
    finding = only_finding(program(body), n=7)
    assert finding.kind == kind
    assert words in finding.message
