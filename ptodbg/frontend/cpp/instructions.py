"""Calls that are not inlined: the library's instructions, the reader's own builtins, and LLVM's."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from ptodbg.frontend.cpp import llvm
from ptodbg.frontend.cpp.calls import Argument, Call
from ptodbg.frontend.cpp.evaluation import Evaluation, Result
from ptodbg.frontend.cpp.library import COPY_OF
from ptodbg.frontend.cpp.scalars import TRUTH, scalar
from ptodbg.frontend.cpp.tile_calls import lower_tile_call
from ptodbg.frontend.cpp.values import Constant, Held
from ptodbg.isa.define.records import records_of
from ptodbg.numerics import elements
from ptodbg.program.findings import Fault
from ptodbg.program.source import Span
from ptodbg.program.types import PointerType

_WITHOUT_EFFECT = ("lifetime", "assume", "invariant", "var", "prefetch", "stacksave", "stackrestore")
_MATH = {"fabs": "math.absf", "pow": "math.powf", "rint": "math.roundeven", "nearbyint": "math.roundeven"}
_MATH |= {"maxnum": "arith.maxnumf", "minnum": "arith.minnumf"}
_COUNTS = {"ctpop": "simt.popc", "ctlz": "simt.clz", "cttz": "simt.ctz"}


def call_intrinsic(cx: Evaluation, name: str, call: llvm.Instruction, arguments: list[Any]) -> Result | None:
    """Of a function that has no body."""
    out, memory = cx.out, cx.memory
    stem = name.split(".")[1] if name.startswith("llvm.") else name
    if stem in ("memcpy", "memmove"):
        memory.copy(*arguments[:3])
    elif stem == "memset":
        memory.fill(*arguments[:3])
    elif stem == "expect":
        return arguments[0]  # type: ignore[no-any-return]
    elif stem == "trap":
        out.trap()
    elif stem == "__no":
        cx.reached.append(error := cx.compilation.errors[arguments[0].value])
        source, start, _ = error._span
        out.refuse(Fault(error.kind, error.message, error.fix), Span(source, start, start + 1))
    elif stem == "__unmodelled":
        raise Fault("unsupported", f"ptodbg does not model {memory.text(arguments[0])}")
    elif stem == "__in_vector_scope":
        return Constant(int(out.vector_depth > 0), TRUTH)
    elif stem == "__enter_vector_scope":
        out.open_vector_scope()
    elif stem == "__enter_threads":
        out.open_threads([memory.variable(each, scalar(elements.u32)) for each in arguments])
    elif stem == "__leave_vector_scope":
        out.close_vector_scope()
    elif name.startswith("llvm.nvvm.bar"):  # clang has a __syncthreads of its own.
        out.emit("asc_syncthreads")
    elif stem != name and call.type.held and stem in _COUNTS:
        return Held(out.compute(_COUNTS[stem], call.type.held, memory.variable(arguments[0], call.type.held)))
    elif stem != name and call.type.held and records_of(op := _MATH.get(stem, f"math.{stem}")):
        operands = [memory.variable(argument, call.type.held) for argument in arguments]
        return Held(out.compute(op, call.type.held, *operands))
    elif stem not in _WITHOUT_EFFECT and stem != "__cxa_atexit":
        raise _only_declared(name, stem)
    return Constant(0, call.type.held) if call.type.held else None


def _only_declared(name: str, stem: str) -> Fault:
    if stem != name:
        return Fault("unsupported", f"ptodbg does not model __builtin_{stem}")
    if name.startswith(("_Zn", "_Zd")):
        return Fault("unsupported", "ptodbg does not model `new` and `delete`")
    return Fault("unsupported", f"{llvm.unmangled(name)} is only declared here, so ptodbg cannot run it")


def call_instruction(
    cx: Evaluation, function: llvm.Function, site: llvm.Instruction, values: list[Any], key: Hashable
) -> Result | None:
    node, name = cx.info[function.debug], function.instruction or ""
    returned, *declared = node["type"].listed("types")
    result = None
    if returned.bare:
        place = values.pop(0) if function.has_result_pointer else cx.objects.new(key, returned.bare).place
        result = Argument("result", returned.bare, place, is_address=True, is_output=True)
        if isinstance(site.type.held, PointerType):  # The debug information lacks most address spaces.
            variable = place.object.slots[0].variable
            variable.type = replace(variable.type, space=site.type.held.space)  # type: ignore[type-var]
    call = Call(name, [], [], result)
    for parameter, type, operand in node.template_arguments:
        copy = f"@_ZZ{function.name.removeprefix('@_Z')}E{len(COPY_OF + parameter)}{COPY_OF}{parameter}"
        if type.is_reference and cx.info.module.variable(copy):
            value = cx.value({}, llvm.Operand(llvm.Layout(size=8), copy))
            call.arguments.append(Argument(parameter, type.target, value, is_address=True, is_literal=True))
        elif operand is None:
            call.types.extend([(parameter, type)] if type else [])
        else:
            call.arguments.append(Argument(parameter, type, cx.value({}, operand), is_literal=True))
    variables = (cx.info[each] for each in function.declared.values())
    names = {variable.number("arg"): variable.name for variable in variables}
    for number, (type, value) in enumerate(zip((each.bare for each in declared), values, strict=True), 1):
        is_output = type.is_reference and not type["baseType"].is_const
        is_address = type.is_reference or site.operands[number + function.has_result_pointer].is_copied
        its = type.target if type.is_reference else type
        call.arguments.append(Argument(names[number], its, value, is_address, is_output))
    if name == "__tile_call":
        lower_tile_call(cx.calls, cx.scalars, call)
    elif name == "__op":
        cx.calls.by_position(call)
    else:
        cx.calls.by_name(call)
    return cx.load(result.value, site.type) if result and not function.has_result_pointer else None
