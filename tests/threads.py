"""Shorthand for tests of SIMT code."""

import numpy as np

import ptodbg


def finished(text, threads=None, **options):
    debugger = ptodbg.loads(text, threads=threads and tuple(np.atleast_1d(threads).tolist()), **options)
    while not debugger.finished:
        debugger.run()
    return debugger


def clean(text, threads=None, **options):
    debugger = finished(text, threads, **options)
    assert debugger.findings == []
    return debugger


def kernel(body, parameters="int* out", before=""):
    """A whole SIMT kernel of C++, in which `t` is the thread. The body begins on line 3 of it."""
    return f"{before}__global__ void k({parameters}) {{\nint t = threadIdx.x;\n{body}\n}}\n"


def rows_of(expressions, type, parameters, before="", threads=32, **args):
    """Each expression, in each thread."""
    body = "\n".join(f"out[{row * threads} + t] = {text};" for row, text in enumerate(expressions))
    out = np.zeros((len(expressions), threads), {"float": np.float32, "int64_t": np.int64}[type])
    debugger = finished(
        kernel(body, f"{type}* out, {parameters}", before), threads, args={"out": out, **args}
    )
    assert [each for each in debugger.findings if each.kind != "nonfinite"] == []
    return dict(zip(expressions, debugger["out"].array.reshape(out.shape), strict=True))


def section(body, parameters="%out: !pto.ptr<i32, gm>", threads="32, 1, 1", after=""):
    """PTO, in which `%t` is the thread, and `%i` that as an index."""
    constants = "".join(f"%c{n} = arith.constant {n} : i32\n" for n in (0, 1, 2, 3, 16))
    return f"""func.func @k({parameters}) attributes {{pto.aicore}} {{
pto.section.simt<<<{threads}>>> {{
%t = pto.get_tid_x : i32
%i = arith.index_cast %t : i32 to index
{constants}{body}
}}
return
}}
{after}"""
