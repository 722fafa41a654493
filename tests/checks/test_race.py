import re

import pytest
from support import attempt, example, kinds, line_of, run

import ptodbg

FLAG = re.compile(r"<?\"?PIPE_(\w+)\W+PIPE_(\w+)|HardEvent::([A-Z0-9]+)_([A-Z0-9]+)")


def flag_of(line):
    found = FLAG.search(line)
    return found and tuple(filter(None, found.groups()))


PAIRS = [
    (name, flag)
    for name in ("pipeline", "tail", "grid", "regtensor")
    for flag in dict.fromkeys(filter(None, map(flag_of, example(name).read_text().splitlines())))
]


@pytest.mark.parametrize(("name", "flag"), PAIRS)
def test_every_set_and_wait_of_the_examples_is_needed(name, flag, tmp_path):
    lines = [line for line in example(name).read_text().splitlines() if flag_of(line) != flag]
    (path := tmp_path / example(name).name).write_text("\n".join(lines))
    (debugger := ptodbg.load(path)).goto(10_000)
    races = [finding for finding in debugger.findings if finding.kind == "race"]
    assert any(flag_of(race.fix) == flag for race in races)


KERNEL = """
!t = !pto.tile_buf<vec, {rows}x64xf32>
!w = !pto.partition_tensor_view<{rows}x64xf32>
func.func @k(%p: !pto.ptr<f32>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %rows = arith.constant {rows} : index
  %b = pto.get_block_idx
  %block = arith.index_cast %b : i64 to index
  %own = arith.muli %block, %c64 : index
  %v = pto.make_tensor_view %p, shape = [%rows, %c128], strides = [%c128, %c1] : !pto.tensor_view<?x?xf32>
  %w = pto.partition_view %v, offsets = [%c0, %{column}], sizes = [%rows, %c64]
    : !pto.tensor_view<?x?xf32> -> !w
  %x = pto.alloc_tile : !t
  %y = pto.alloc_tile : !t
  {body}
  return
}}"""
UPDATE = "pto.tload ins(%w) outs(%x)\n pto.tadd ins(%x, %x) outs(%x)\n pto.tstore ins(%x) outs(%w)"
CHAIN = "pto.texpands ins(1.0) outs(%x)\n {}\n pto.tadd ins(%x, %x) outs(%y)"


def kernel(body, rows=4, column="c0"):
    return KERNEL.format(body=body, rows=rows, column=column)


def manual(text, target):
    (debugger := ptodbg.loads(text, target=target, sync="manual")).goto(1000)
    return kinds(debugger)


def test_without_flags_the_compiler_is_trusted_unless_sync_is_manual():
    run(kernel(UPDATE))
    assert set(manual(kernel(UPDATE), "a5")) == {"race"}


def test_blocks_that_write_the_same_values_do_not_race():
    run(kernel("pto.texpands ins(1.0) outs(%x)\n pto.tstore ins(%x) outs(%w)"), blocks=2)


def test_blocks_race_on_shared_columns_but_not_on_interleaved_ones():
    run(kernel(UPDATE, column="own"), blocks=2)
    race = attempt(kernel(UPDATE), blocks=2).findings[0]
    assert "of block 1 while pto.tstore" in race.message


@pytest.mark.parametrize(
    ("target", "between", "rows", "expected"),
    [
        ("a5", "", 4, []),
        ("a2a3", "", 4, ["race"]),
        ("a2a3", "pto.barrier <PIPE_V>", 4, []),
        ("a2a3", "", 16, []),
    ],
)
def test_the_order_within_the_vector_pipe(target, between, rows, expected):
    assert manual(kernel(CHAIN.format(between), rows), target) == expected


def test_the_scalar_pipe_must_wait_too():
    text = kernel("pto.tload ins(%w) outs(%x)\n {}\n %s = pto.tgetval ins(%x, %c0) outs : f32")
    flags = 'pto.set_flag["PIPE_MTE2", "PIPE_{0}", "EVENT_ID0"]\n'
    flags += 'pto.wait_flag["PIPE_MTE2", "PIPE_{0}", "EVENT_ID0"]'
    assert kinds(attempt(text.replace("{}", flags.format("V")))) == ["race"]
    run(text.replace("{}", flags.format("S")))


@pytest.mark.parametrize(("fence", "expected"), [("", ["race"]), ('pto.mem_bar "VST_VLD"', [])])
def test_a_load_after_a_store_in_one_scope_needs_a_fence(fence, expected):
    text = (
        example("tail")
        .read_text()
        .replace("scf.yield %rest", f"{fence}\n %z = pto.vlds %ub_out[%i] : !ub -> !reg\n scf.yield %rest")
    )
    debugger = attempt(text)
    assert kinds(debugger) == expected
    assert all(
        "mem_bar" in finding.fix and finding.line == line_of(text, "%z =") for finding in debugger.findings
    )


SET, WAIT = (f'pto.{verb}_flag["PIPE_V", "PIPE_MTE3", "EVENT_ID1"]\n' for verb in ("set", "wait"))


@pytest.mark.parametrize(("body", "words"), [(SET, "still raised"), (SET * 2 + WAIT * 2, "raised again")])
def test_unbalanced_flags(body, words):
    (finding,) = attempt(kernel(body)).findings
    assert (finding.kind, words in finding.message) == ("unbalanced-sync", True)


SCALARS_IN_A_VECTOR_FUNCTION = """
using namespace AscendC;
__simd_vf__ void bump(__ubuf__ float* at) { at[1] = at[0] + 1; at[0] = at[1]; }
__global__ __aicore__ void k(__gm__ float* memory) {
    GlobalTensor<float> global; global.SetGlobalBuffer(memory);
    LocalTensor<float> local(TPosition::VECCALC, 0, 8);
    DataCopy(local, global, 8);
    SetFlag<HardEvent::MTE2_V>(0); WaitFlag<HardEvent::MTE2_V>(0);
    SetFlag<HardEvent::MTE2_MTE3>(0); WaitFlag<HardEvent::MTE2_MTE3>(0);
    asc_vf_call<bump>((__ubuf__ float*)local.GetPhyAddr());
    FLAGS
    COPY;
}"""


@pytest.mark.parametrize(
    ("copy", "event"), [("DataCopy(local, global, 8)", "V_MTE2"), ("DataCopy(global, local, 8)", "V_MTE3")]
)
def test_a_copy_must_wait_for_a_vector_function_s_scalar_accesses(copy, event):
    text = SCALARS_IN_A_VECTOR_FUNCTION.replace("COPY", copy)
    flags = f"SetFlag<HardEvent::{event}>(0); WaitFlag<HardEvent::{event}>(0);"
    assert attempt(text.replace("FLAGS", flags)).findings == []
    (race,) = attempt(text.replace("FLAGS", "")).findings
    assert (race.kind, race.severity) == ("race", "error") and f"HardEvent::{event}" in race.fix
