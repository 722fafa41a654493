"""A PyPTO build folder as one program."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import EXAMPLES, kinds, line_of, script

import ptodbg

EXAMPLE = EXAMPLES / "tasks"
SCENARIOS = (Path(__file__).parent / "programs" / "scenarios.cpp").read_text("utf-8")
X = np.arange(256, dtype=np.float32).reshape(16, 16)


def copy_of_example(parent, **files):
    folder = shutil.copytree(EXAMPLE, parent / "build")
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).unlink() if text is None else (folder / path).write_text(text)
    return folder


@pytest.fixture(scope="module")
def _example():
    return ptodbg.load(EXAMPLE, args={"x": np.vstack([X, -X]), "gain": 0.5})


@pytest.fixture
def dbg(_example):
    _example.delete()
    _example.restart()
    return _example


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    folder = copy_of_example(
        tmp_path_factory.mktemp("scenarios"), **{"orchestration/residual.cpp": SCENARIOS}
    )
    debugger = ptodbg.load(folder, args={"x": X}, shapes={"out": (16, 16)})

    def run(number):
        debugger.restart()
        debugger.until(SCENARIOS[: SCENARIOS.index("The first stop")].count("\n") + 1)
        debugger.set("scenario", number)
        debugger.run(to_end=True)
        return debugger

    return run


def test_it_runs_as_one_program_whose_tasks_wait_for_the_writers_of_their_inputs(dbg):
    dbg.run()
    assert (dbg.findings, dbg.expect("out", 1.5 * np.vstack([X, -X]))) == ([], None)
    graph = [(task.kernel, task.blocks, task.waits_for) for task in dbg.tasks]
    assert graph == [*[("scale", 1, ())] * 4, ("add_rows", 4, (0, 1, 2, 3))]


def test_a_mismatch_names_the_file_and_the_task_that_wrote_it(dbg):
    dbg.run()
    expected = dbg["scaled"].array.copy()
    expected[17, 0] += 1
    finding = dbg.expect("scaled", expected)
    assert (Path(finding.file).name, finding.line, finding.core) == ("scale.pto", 14, "task 2 (scale)")


def test_going_back_and_why_cross_launches(dbg):
    dbg.run()
    tasks = dbg.tasks
    assert "scale.pto" in str(dbg.why("out", (9, 1)).tree())
    dbg.goto(tasks[1].step)
    assert [task.state for task in dbg.tasks] == ["done", "running"]
    assert dbg["scaled"].defined.all(1).tolist() == [True] * 8 + [False] * 24
    assert np.array_equal(dbg["%src"].array, X[8:])
    dbg.back()
    assert len(dbg.tasks) == 1
    dbg.run()
    assert dbg.tasks == tasks


def test_a_breakpoint_takes_a_task_a_kernel_or_a_line_of_any_file(dbg):
    dbg.break_at("task 2")
    dbg.run()
    assert (dbg.tasks[-1].number, dbg.position) == (2, dbg.tasks[2].step)
    dbg.break_at("add_rows", when="%__pypto_spmd_block_idx == 3")
    dbg.run()
    assert dbg["%height"].array == 32
    dbg.break_at("scale.pto:13")
    dbg.run_back()
    assert (dbg.line, len(dbg.tasks)) == (13, 4)


def test_an_edit_in_the_past_changes_which_tasks_there_are(dbg):
    dbg.run()
    dbg.goto(dbg.tasks[0].step + 3)
    dbg.set("%factor", 2)
    dbg.until("residual.cpp:17")
    dbg.set("rows", 16)
    dbg.run()
    assert [task.blocks for task in dbg.tasks] == [1, 1, 2]
    assert np.array_equal(dbg["out"].array[:16], X * np.repeat([[3], [1.5]], 8, 0))


def test_a_trace_carries_the_folder(tmp_path):
    debugger = ptodbg.load(folder := copy_of_example(tmp_path), args={"x": X, "gain": 2})
    debugger.until("task 1")
    debugger.set("%factor", 4)
    debugger.break_at("task 2")
    debugger.save(tmp_path / "saved.ptotrace")
    shutil.rmtree(folder)
    opened = ptodbg.load(tmp_path / "saved.ptotrace")
    assert (opened.position, opened.findings) == (debugger.position, [])
    opened.run()
    assert opened.tasks[-1].state == "running"
    opened.run()
    assert np.array_equal(opened["out"].array, X * np.repeat([[3], [5]], 8, 0))


def test_the_terminal_lists_tasks_and_says_where_one_was_submitted():
    listed = script(EXAMPLE, "until task 2", "tasks").splitlines()
    assert listed[-1].split() == [
        "*",
        "2",
        "add_rows",
        "×2",
        listed[-1].split()[4],
        "35",
        "0–1",
        "ext_out",
        "running",
    ]
    assert "submitted at residual.cpp:35" in script(EXAMPLE, "break add_rows", "c", "where")


@pytest.mark.parametrize(
    ("number", "waits_for", "race"),
    [
        pytest.param(0, (0,), None, id="an input waits for its writer"),
        pytest.param(1, (), "reads", id="add_no_dep does not"),
        pytest.param(2, (), "reads", id="nor does manual_dep"),
        pytest.param(3, (), "reads", id="nor anything in a manual scope"),
        pytest.param(4, (0,), None, id="but for an explicit dependency"),
        pytest.param(5, (), "writes", id="an output waits for no earlier writer"),
        pytest.param(6, (0,), None, id="an inout does"),
        pytest.param(7, (), None, id="two writes of the same values do not race"),
        pytest.param(8, (), "writes", id="no writer waits for an earlier reader"),
    ],
)
def test_two_tasks_race_unless_the_runtime_orders_them(scenario, number, waits_for, race):
    debugger = scenario(number)
    assert debugger.tasks[1].waits_for == waits_for
    said = [(f.kind, Path(f.file).name, f.core, f.message.split(" bytes")[0]) for f in debugger.findings]
    assert said == ([("race", "scale.pto", "task 1 (scale)", f"task 1 (scale) {race}")] if race else [])


def test_a_task_that_writes_its_input_is_a_finding(scenario):
    (finding,) = scenario(9).findings
    assert (finding.line, finding.kind) == (14, "constraint")
    assert "task 0 (scale) writes upper, which it was given as an input" in finding.message


def test_a_dummy_passes_dependencies_on(scenario):
    debugger = scenario(10)
    assert [(task.blocks, task.waits_for) for task in debugger.tasks] == [(1, ()), (0, (0,)), (1, (1,))]
    assert debugger.findings == [] and np.array_equal(debugger["out"].array[8:], 6 * X[:8])


def test_what_the_host_has_waited_for_has_ended_for_every_later_task(scenario):
    debugger = scenario(11)
    assert debugger.findings == []
    assert np.array_equal(debugger["out"].array[8:], 2 * X[:8] * (2 * X[1, 2] + 1))
    assert [finding.message.split(" reads")[0] for finding in scenario(12).findings] == [
        "the host",
        "task 1 (scale)",
    ]


@pytest.mark.parametrize(("number", "state", "value"), [(13, "done", 6), (14, "skipped", 1.5)])
def test_a_predicate_skips_a_task_but_its_outputs_are_made(scenario, number, state, value):
    debugger = scenario(number)
    assert (debugger.tasks[0].state, debugger.tasks[1].waits_for, debugger.findings) == (state, (0,), [])
    assert (debugger["out"].array[:8] == value).all()


def test_views_are_those_of_numpy(scenario):
    debugger, cube = scenario(15), X.reshape(2, 8, 16)
    expected = {"reshaped": cube, "permuted": cube.transpose(2, 0, 1), "transposed": X.T, "sliced": X[3:12:4]}
    expected |= {
        "aliased": X[:8],
        "element": cube[1, 3, 5],
        "bytes": 3 * 16 * 4,
        "count": 256,
        "vector_cores": 48,
    }
    assert [name for name, its in expected.items() if not np.array_equal(debugger[name].array, its)] == []
    assert any("24 cube cores" in assumption.what for assumption in debugger.assumptions)


@pytest.mark.parametrize(
    ("number", "kind", "code", "words"),
    [
        (20, "out-of-bounds", "out.view(half, beyond)", "[9:17, 0:16] of a view that is 16×16"),
        (21, "constraint", "x.transpose(0, 1).reshape", "strides (1, 16)"),
        (22, "constraint", "{ PTO2_SCOPE() {} }", "within a manual one"),
        (23, "constraint", "rt_report_fatal", "fatal error 5: no good"),
        (24, "out-of-bounds", "made.get_ref(1)", "output 1, but 1 were made"),
        (25, "constraint", "rt_submit_task", "2 tensors and 1 scalars, but the task gives it 2 and 0"),
        (26, "constraint", "args.add_output(out)", "out is added after a scalar"),
        (27, "constraint", "rt_submit_task", "PTO2TaskId::invalid()"),
        (28, "deadlock", "rt_submit_task", "49 blocks must start together, but the chip runs only 48"),
        (29, "constraint", "rt_submit_task", "at least one block"),
        (30, "constraint", "rt_submit_task", "scale is submitted to a cube core"),
        (31, "unsupported", "rt_submit_task", "which kernel has the id 7"),
    ],
)
def test_what_the_runtime_refuses_is_reported_at_its_line(scenario, number, kind, code, words):
    (finding,) = scenario(number).findings
    assert (finding.kind, finding.line) == (kind, line_of(SCENARIOS, code)) and words in finding.message


ADD_ROWS = """#include <pto/pto-inst.hpp>
#include "tensor.h"
#include "intrinsic.h"
extern "C" __aicore__ void kernel_entry(__gm__ int64_t* args) {
    __gm__ float* data[3];
    __gm__ ChipTensor* tensor;
    for (int i = 0; i < 3; i++) {
        tensor = reinterpret_cast<__gm__ ChipTensor*>(args[i]);
        data[i] = reinterpret_cast<__gm__ float*>(tensor->buffer.addr) + tensor->start_offset;
    }
    int share = tensor->shapes[0] * tensor->strides[0] / get_block_num(args);
    int at = get_block_idx(args) * share + get_sub_block_id(args);
    data[2][at] = data[0][at] - data[1][at];
}
"""
CONFIG = """raise SystemExit("it must not be run")
ORCHESTRATION = {"source": str(ROOT / "orchestration" / "residual.cpp"),
                 "function_name": "aicpu_orchestration_entry"}
KERNELS = [
    {"func_id": 0, "name": "scale", "source": "kernels/aiv/scale.cpp", "core_type": "aiv"},
    {"func_id": 1, "name": "subtract", "source": str(ROOT / "kernels" / "aiv" / "own.cpp"),
     "core_type": "aiv"},
]
"""


def test_kernel_config_names_the_kernels_and_one_with_no_mlir_runs_as_cpp(tmp_path):
    files = {"kernel_config.py": CONFIG, "kernels/aiv/own.cpp": ADD_ROWS, "kernels/aiv/scale.cpp": "not read"}
    folder = copy_of_example(tmp_path, **files, **{"compiled_meta.json": None})
    debugger = ptodbg.load(folder, args={"x": X, "out": np.zeros_like(X), "gain": 3})
    expected = np.zeros_like(X)
    expected[::8, 0] = -2 * X[::8, 0]
    for _ in ("run", "replay"):
        debugger.goto(0)
        debugger.run()
        assert (kinds(debugger), debugger.tasks[-1].kernel) == ([], "subtract")
        assert np.array_equal(debugger["out"].array, expected)


def test_check_reads_every_file_of_the_folder(cli, tmp_path):
    kernel = (EXAMPLE / "kernels/aiv/scale.pto").read_text().replace("pto.tmuls", "pto.tmulz")
    folder = copy_of_example(tmp_path, **{"kernels/aiv/scale.pto": kernel, "kernels/aiv/add_rows.pto": None})
    status, out, _ = cli("check", folder, "--json")
    found = [(Path(each["file"]).name, each["message"].split()[-1]) for each in json.loads(out)["findings"]]
    assert (status, found) == (3, [("scale.pto", "pto.tmulz"), ("residual.cpp", "add_rows")])


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"orchestration/other.cpp": ""}, "must have one program"),
        ({"kernel_config.py": "KERNELS = ["}, "cannot read"),
        ({"compiled_meta.json": "{"}, "compiled_meta.json as JSON: .* line 1, at its end"),
        ({"compiled_meta.json": "[" * 100_000}, "nested too deeply"),
        ({"compiled_meta.json": "[]"}, "no JSON object"),
        (
            {"compiled_meta.json": '{"params": [{"name": "x", "dtype": "fp32", "shape": [1.5]}]}'},
            "whole numbers",
        ),
        ({"kernel_config.py": "-" * 100_000 + "1"}, "nested too deeply"),
        ({"kernel_config.py": "[{'func_id': -1}]"}, "no plain number"),
        ({"kernel_config.py": "{'func_id': 0, 'name': 'a'}, {'func_id': 0, 'name': 'b'}"}, "both a and b"),
        ({"compiled_meta.json": '{"params": [{}]}'}, "compiled_meta.json is damaged"),
        ({"compiled_meta.json": None}, "does not say what x is"),
    ],
)
def test_a_folder_that_cannot_be_run_says_why(tmp_path, files, words):
    with pytest.raises(ptodbg.Error, match=words):
        ptodbg.load(copy_of_example(tmp_path, **files))


def test_the_files_that_macos_adds_to_a_copy_are_passed_over(tmp_path):
    names = ("orchestration/._residual.cpp", "kernels/aiv/._scale.pto", "kernels/aiv/._scale.cpp")
    debugger = ptodbg.load(copy_of_example(tmp_path, **dict.fromkeys(names, "\0")), args={"x": X, "gain": 1})
    debugger.run()
    assert np.array_equal(debugger["out"].array, 2 * X)


def test_the_folder_above_a_build_leads_to_it(tmp_path):
    with pytest.raises(ptodbg.Error, match=r"not a PyPTO build.*Try .*build"):
        ptodbg.load(copy_of_example(tmp_path).parent)


MIXED = """module attributes {pto.target_arch = "a2a3"} {
  func.func @pair_aic(%out: !pto.ptr<f32>, %n: index) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
    return
  }
  func.func @pair_aiv(%out: !pto.ptr<f32>, %n: index, %__pypto_spmd_subblock_idx: i32)
      attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c16 = arith.constant 16 : index
    %rows = arith.muli %n, %c4 : index
    %v = pto.make_tensor_view %out, shape = [%rows, %c16], strides = [%c16, %c1] : !pto.tensor_view<?x?xf32>
    return
  }
}"""
GROUP = """#include "pto_orchestration_api.h"
extern "C" void aicpu_orchestration_entry(const ChipTaskArgs& orch_args) {
    const ChipTensor& ext_out = orch_args.tensor(1).ref();
    // Group pair: MixedKernels (AIC + AIV lanes)
    CoreTaskArgs params;
    params.add_output(ext_out);
    MixedKernels mixed_0 = {0, 1, 1};
    rt_submit_task(mixed_0, params);
}"""


def test_the_halves_of_a_mixed_task_get_the_size_that_one_of_them_declares(tmp_path):
    folder = copy_of_example(tmp_path, **{"kernels/pair.pto": MIXED, "orchestration/residual.cpp": GROUP})
    debugger = ptodbg.load(folder, shapes={"out": (24, 16)})
    debugger.break_at("pair")
    debugger.run()
    assert (debugger.line, debugger["%n"].array) == (3, 6)
    for subblock in (0, 1):
        debugger.run()
        assert (debugger["%n"].array, debugger["%__pypto_spmd_subblock_idx"].array) == (6, subblock)
    debugger.run()
    assert (debugger.finished, debugger.findings, debugger.tasks[0].kernel) == (True, [], "pair")


def test_an_explanation_does_not_outlive_a_restart(dbg):
    dbg.run()
    explanation = dbg.why("out", (9, 0))
    dbg.restart()
    with pytest.raises(ptodbg.Error, match="Ask `why` again"):
        explanation.tree()


def test_a_kernels_name_is_not_promised_once_its_task_is_over(dbg):
    dbg.run()
    with pytest.raises(ptodbg.Error, match="%factor has no value on this core"):
        dbg["%factor"]


def test_kernels_whose_files_share_a_name_have_their_own_breakpoints(tmp_path):
    kernels = {name: (EXAMPLE / f"kernels/aiv/{name}.pto").read_text() for name in ("scale", "add_rows")}
    files = {f"kernels/aiv/{name}.pto": None for name in kernels}
    files |= {f"kernels/{name}/kernel.pto": text for name, text in kernels.items()}
    debugger = ptodbg.load(folder := copy_of_example(tmp_path, **files))
    debugger.until("add_rows")
    debugger.break_at(line := line_of(kernels["add_rows"], "pto.tadd"))
    debugger.run()
    assert debugger.line == line
    (folder / "kernels/add_rows/kernel.pto").write_text("\n" + kernels["add_rows"])
    debugger.reload()
    assert debugger.line == line + 1
    assert [str(point) for point in debugger._stepper.points.values()] == [f"line {line + 1} of kernel.pto"]


def test_a_launch_option_that_a_folder_cannot_use_is_refused():
    with pytest.raises(ptodbg.Error, match="--dynamic-ub"):
        ptodbg.load(EXAMPLE, dynamic_ub=64)
