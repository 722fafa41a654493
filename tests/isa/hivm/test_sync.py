import pytest
from support import attempt, kinds, only_finding, run

from tests.isa.hivm.memrefs import constants, kernel, memref

CELLS = memref("3xi64")
LINES = memref("3x8xi64")
"""A cache line for each core."""
START = constants(c0=0) + "%block = hivm.hir.get_block_idx -> i64\n"


def test_a_flag_is_the_same_by_name_and_by_number():
    text = constants("i64", id=3) + "hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID3>]\n"
    run(text + "hivm.hir.pipe_barrier[<PIPE_V>]\nhivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, %id]")


@pytest.mark.parametrize(
    "wait",
    [
        "wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]",
        "sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_S>] flag = 1",
    ],
)
def test_a_wait_with_no_set_never_ends(wait):
    assert only_finding(kernel(f"hivm.hir.{wait}", core="AIV")).kind == "deadlock"


REACH = "flag = 1 sync_instr_mode = #hivm.sync_block_instr_mode<INTER_BLOCK_SYNCHRONIZATION>"


@pytest.mark.parametrize(
    "meeting",
    [
        "hivm.hir.sync_block[#hivm.sync_block_mode<ALL_VECTOR>, 1 : i16] tvector_pipe = <PIPE_ALL>",
        f"""hivm.hir.sync_block_set[<VECTOR>, <PIPE_S>, <PIPE_S>] {REACH}
        hivm.hir.sync_block_wait[<VECTOR>, <PIPE_S>, <PIPE_S>] {REACH}""",
    ],
)
def test_after_meeting_every_block_sees_what_the_last_wrote(meeting):
    body = f"""{START}{constants(c2=2)}
    %mine = arith.index_cast %block : i64 to index
    memref.store %block, %x[%mine, %c0] : {LINES}
    {meeting}
    %last = memref.load %x[%c2, %c0] : {LINES}
    memref.store %last, %y[%mine, %c0] : {LINES}"""
    debugger = run(kernel(body, core="AIV", x=LINES, y=LINES), blocks=3, x="zeros")
    assert debugger["%y"].array[:, 0].tolist() == [2, 2, 2]


def locked(inside):
    lock = "lock_var(%lock : memref<1xi64>)"
    body = START + "%lock = hivm.hir.create_sync_block_lock : memref<1xi64>\n" + inside.replace("LOCK", lock)
    return kernel(body, core="AIV", x=CELLS)


def test_blocks_pass_a_lock_in_order_and_may_give_up_their_turn():
    text = locked(f"""{constants("i64", one=1, ten=10)}
    %enters = arith.cmpi ne, %block, %one : i64
    scf.if %enters {{
      hivm.hir.sync_block_lock LOCK
      %old = memref.load %x[%c0] : {CELLS}
      %shifted = arith.muli %old, %ten : i64
      %new = arith.addi %shifted, %block : i64
      memref.store %new, %x[%c0] : {CELLS}
      hivm.hir.sync_block_unlock LOCK
    }}
    hivm.hir.free_lock_var LOCK""")
    assert run(text, blocks=4, x=[9, 0, 0])["%x"].array[0] == 9023


def test_a_lock_that_is_never_released():
    assert only_finding(locked("hivm.hir.sync_block_lock LOCK"), blocks=2).kind == "deadlock"


def mapped(loop, count, mapping, inside):
    head = "scf.for %i = %c0 to %n step %c1" if loop == "for" else f"scf.forall (%i) in ({count})"
    return constants(c0=0, c1=1, n=count) + f"{head} {{\n{inside}\n}} {{mapping = [{mapping}]}}"


def noting(op):
    return f"%who = hivm.hir.{op} -> i64\nmemref.store %who, %x[%i, %c0] : {LINES}\n"


@pytest.mark.parametrize("loop", ["for", "forall"])
def test_each_vector_core_runs_its_own_iteration_of_a_mapped_loop(loop):
    wait = "hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_S>] flag = 1\n"
    signal = "hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 1"
    vector = mapped(loop, 2, "#hivm.sub_block<x>", wait + noting("get_sub_block_idx"))
    text = kernel(signal, "k_mix_aic", "AIC", x=LINES) + kernel(vector, "k_mix_aiv", "AIV", x=LINES)
    assert run(text, x="ones")["%x"].array[:, 0].tolist() == [0, 1, 1]


@pytest.mark.parametrize("loop", ["for", "forall"])
@pytest.mark.parametrize(("blocks", "expected"), [(3, [0, 1, 2]), (2, [0, 1, 0]), (1, [0, 0, 0])])
def test_blocks_share_a_mapped_loop(loop, blocks, expected):
    text = kernel(mapped(loop, 3, "#hivm.block", noting("get_block_idx")), core="AIV", x=LINES)
    assert run(text, blocks=blocks, x="ones")["%x"].array[:, 0].tolist() == expected


@pytest.mark.parametrize(("flag_id", "expected"), [(", 1 : i16", ["unbalanced-sync"]), ("", [])])
def test_a_meeting_needs_its_semaphore_free(flag_id, expected):
    body = f"""hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] {REACH}
    hivm.hir.sync_block[#hivm.sync_block_mode<ALL_VECTOR>{flag_id}] tvector_pipe = <PIPE_ALL>
    hivm.hir.sync_block_wait[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] {REACH}"""
    assert kinds(attempt(kernel(body, core="AIV"), blocks=2)) == expected


@pytest.mark.parametrize(
    ("pipes", "expected"),
    [("", "tvector_pipe is given for"), ("tvector_pipe = <PIPE_FIX>", "are not M, MTE1 or FIX")],
)
def test_a_meeting_names_pipes_of_its_own_cores(pipes, expected):
    body = f"hivm.hir.sync_block[#hivm.sync_block_mode<ALL_VECTOR>] {pipes}"
    assert expected in only_finding(kernel(body, core="AIV")).message
