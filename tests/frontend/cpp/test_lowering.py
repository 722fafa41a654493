"""What the reader knows of a helper's variables, and how often it must start again."""

import numpy as np

import ptodbg
from ptodbg.frontend.cpp import llvm, parameters
from ptodbg.frontend.cpp.promotion import promoted

HELPER = """define i32 @helper(i32 %a, i1 %c) {
entry:
  %once = alloca i32
  %copy = alloca i32
  %twice = alloca i32
  %late = alloca i32
  %lent = alloca i32
  %narrowed = alloca i32
  store i32 %a, ptr %once
  %0 = load i32, ptr %once
  store i32 %0, ptr %copy
  store i32 %a, ptr %twice
  store i32 1, ptr %twice
  store i32 %a, ptr %lent
  call void @change(ptr %lent)
  store i32 %a, ptr %narrowed
  %1 = load i8, ptr %narrowed
  br label %next
next:
  store i32 %a, ptr %late
  %2 = load i32, ptr %copy
  ret i32 %2
}
"""


def test_only_a_slot_that_is_filled_once_and_then_loaded_is_promoted():
    first, last = promoted(llvm.Module(HELPER).functions["@helper"].blocks).values()
    kept = [each.result for each in first if each.opcode == "alloca"]
    assert kept == ["%twice", "%late", "%lent", "%narrowed"]
    assert last[-1].operands[0].atom == "%a"


def test_many_loops_of_the_library_take_just_two_lowerings(monkeypatch):
    lowerings, lower = [], parameters._Entry.lower
    monkeypatch.setattr(parameters._Entry, "lower", lambda *given: lowerings.append(lower(*given)))
    loops = "".join(f"simpler::__Vector<int> v{n}(3, {n}); out[{n}] = v{n}[2];\n" for n in range(6))
    text = f"__global__ void k(__gm__ int* out) {{\n{loops}}}"
    (debugger := ptodbg.loads(text, args={"out": np.zeros(6, np.int32)})).run()
    assert debugger["out"].array.tolist() == list(range(6))
    assert len(lowerings) == 2
