"""An operator that is a graph of aliases, run by a small library with the shape and the names of atvoss."""

import numpy as np
import pytest
from support import line_of, script

import ptodbg

LIBRARY = """using namespace AscendC;
using Tensor = LocalTensor<float>;
struct SetOnes {
    SetOnes(Tensor dst, int count) {
        Duplicate(dst, 1.0f, count);
    }
};
struct Double {
    Double(Tensor dst, int count) {
        int all = count;
        Add(dst, dst, dst, all);
    }
};
struct Nothing {};
template <class Function, class Input = void> struct Bind {
    static_assert(!std::is_void_v<Function>);
    using Fun = Function;
    using Before = Input;
    using RealBindType = Bind;
};
template <class Input> struct Bind<Nothing, Input> { using RealBindType = Input; };
template <class Function, class Input> struct Bind<Function, Bind<Nothing, Input>> : Bind<Function, Input> {};
template <class Output> struct DAGSch { using Last = typename Output::RealBindType; };
template <class Dag> struct Scheduler {
    template <class Op> void RunNode(int count) {
        typename Op::Fun(Tensor(TPosition::VECCALC, 0, 8), count);
    }
    template <int pos> void Run(int count) {
        using Last = typename Dag::Last;
        if constexpr (pos == 0) RunNode<typename Last::Before::Before>(8);
        if constexpr (pos == 1) RunNode<typename Last::Before>(count);
        if constexpr (pos == 2) RunNode<Last>(8);
        else Run<pos + 1>(count);
    }
};
"""
OPERATOR = """#include "atvoss/scheduler.h"
struct Own {
    Own(Tensor dst, int count) {
        Adds(dst, dst, 3.0f, count);
    }
};
struct Other {
    using AlsoOnes = Bind<SetOnes>;
    using NeverUsed = Bind<void>;
};
template <class T> struct Graph {
    using Ones = Bind<SetOnes>;
    using Twos = Bind<Double, Ones>;  /* A comment may follow. */
    using Same = Bind<Nothing, Twos>;
    using Fives = Bind<Own, Same>;
    using OpDag = DAGSch<Fives>;
};
__global__ void kernel(__gm__ float* out, int count) {
    Scheduler<Graph<float>::OpDag> scheduler;
    scheduler.Run<0>(count);
    out[0] = Tensor(TPosition::VECCALC, 0, 8)(7);
}
"""


@pytest.fixture
def operator(tmp_path):
    (tmp_path / "atvoss").mkdir()
    (tmp_path / "atvoss/scheduler.h").write_text(LIBRARY)
    (tmp_path / "op.cpp").write_text(OPERATOR)
    return tmp_path / "op.cpp"


def lines_after(move, debugger, count):
    return [(move(), debugger.line)[1] for _ in range(count)]


def test_the_stops_are_the_nodes_and_the_work(operator):
    debugger = ptodbg.load(operator, args={"out": np.zeros(1, np.float32), "count": 8})
    ones, twos, fives = (line_of(OPERATOR, f"using {name} ") for name in ("Ones", "Twos", "Fives"))
    fill, add, last = line_of(LIBRARY, "Duplicate"), line_of(LIBRARY, "Add("), line_of(OPERATOR, "out[0]")
    debugger.until(line_of(OPERATOR, "scheduler.Run"))
    start = debugger.position
    assert lines_after(debugger.step, debugger, 6) == [
        ones,
        fill,
        twos,
        add,
        fives,
        line_of(OPERATOR, "Adds"),
    ]
    debugger.goto(start)
    debugger.step()
    assert lines_after(debugger.next, debugger, 3) == [twos, fives, last]
    debugger.run()
    assert (debugger["out"].array[0], debugger.findings) == (5, [])


def test_a_finding_is_at_the_node_and_names_the_librarys_line(operator):
    (debugger := ptodbg.load(operator, args={"out": np.zeros(1, np.float32), "count": 16})).run()
    found = debugger.findings[0]
    assert (found.kind, found.file, found.line) == (
        "out-of-bounds",
        str(operator),
        line_of(OPERATOR, "Twos ="),
    )
    assert [(note, at.line) for note, at in found._related] == [
        ("in atvoss/scheduler.h", line_of(LIBRARY, "Add("))
    ]


def test_a_breakpoint_may_be_in_the_scheduling_and_the_stack_has_the_node(operator):
    line = line_of(LIBRARY, "int all")
    arguments = {"out": np.zeros(1, np.float32), "count": 8}
    said = script(
        operator, f"break atvoss/scheduler.h:{line}", "continue", "where", args=arguments, width=200
    )
    frames = [row.split()[1] for row in said.splitlines() if row.lstrip().startswith("#")]
    assert [name.partition("<")[0] for name in frames] == [
        "Double",
        "RunNode",
        "Twos",
        "Run",
        "Run",
        "kernel",
    ]


def test_a_graph_that_the_library_refuses_is_the_authors_error(operator):
    operator.write_text(OPERATOR.replace("Bind<Own, Same>", "Bind<void, Twos>"))
    where = line_of(LIBRARY, "static_assert")
    with pytest.raises(ptodbg.Error, match=rf"op.cpp:\d+:\d+: error: in atvoss/scheduler.h:{where}, static"):
        ptodbg.load(operator)


def test_without_the_library_it_says_where_that_is():
    with pytest.raises(ptodbg.Error, match="-I opbase/pkg_inc/op_common"):
        ptodbg.loads(OPERATOR)
