from pipes import NZ, acc, held, piped

import numpy as np
import pytest
from kernels import complaint, function, launch, on_vector, pair, repeat, steps
from support import attempt, only_finding, tile

from ptodbg.explain.blame import findings_of
from ptodbg.launch.options import LaunchOptions
from ptodbg.program.source import Source
from ptodbg.replay.execution import Execution

ACC, HALF = acc("16x32xf32"), tile("8x32xf32")
DATA = np.arange(512, dtype=np.float32).reshape(16, 32)
TARGETS = ["a5", "a2a3"]
PUSH = f"pto.tpush_to_aiv(%acc : {ACC}) {{split = 1}}\n"
POP = f"%got = pto.tpop_from_aic {{split = 1}} -> {HALF}\n"
FREE = "pto.tfree_from_aic {split = 1}\n"


def finished(text, target="a5", **args):
    execution = launch(text, target, **args)
    execution.advance()
    assert findings_of(execution) == []
    return execution


def streaming(cube, vector, **options):
    return piped(cube, vector, f"%acc: {ACC}", **options)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("split", "shape", "parts"),
    [(0, "16x32", [DATA]), (1, "8x32", np.vsplit(DATA, 2)), (2, "16x16", np.hsplit(DATA, 2))],
)
def test_each_vector_core_pops_its_part(target, split, shape, parts):
    cube = f"pto.tpush_to_aiv(%acc : {ACC}) {{split = {split}}}"
    vector = f"%got = pto.tpop_from_aic {{split = {split}}} -> {tile(shape + 'xf32')}\n"
    vector += f"pto.tfree_from_aic {{split = {split}}}"
    execution = finished(streaming(cube, vector, target=target), target, acc=DATA)
    for core, part in enumerate(parts, 1):
        np.testing.assert_array_equal(held(execution, core, "got"), part)


@pytest.mark.parametrize(
    ("split", "valid", "sizes"), [(3, "15x32", "%mine, %c32"), (4, "16x15", "%c16, %mine")]
)
def test_an_odd_split_gives_the_first_core_a_line_more(split, valid, sizes):
    source = acc("16x32xf32", f"valid={valid}")
    vector = f"""
        %sub = pto.get_subblock_idx
        %lane = arith.index_cast %sub : i64 to index
        %mine = arith.subi %c8, %lane : index
        %got = pto.tpop_from_aic({sizes}) {{split = {split}}} -> {tile("16x32xf32", "valid=?x?")}
        pto.tfree_from_aic {{split = {split}}}
    """
    text = piped(
        f"pto.tpush_to_aiv(%acc : {source}) {{split = {split}}}", vector, f"%acc: {source}", target="a2a3"
    )
    execution, whole = finished(text, "a2a3", acc=DATA), DATA[:15] if split == 3 else DATA[:, :15]
    for core, part in enumerate(np.array_split(whole, 2, axis=split - 3), 1):
        np.testing.assert_array_equal(held(execution, core, "got"), part)


@pytest.mark.parametrize(("target", "layout"), [("a5", NZ), ("a2a3", ())])
@pytest.mark.parametrize(("split", "shape", "join"), [(1, "32x32", np.vstack), (2, "16x64", np.hstack)])
@pytest.mark.parametrize("swapped", [False, True])
def test_the_cube_core_pops_both_halves_as_one(target, layout, split, shape, join, swapped):
    half = tile("16x32xf32", *layout)

    def push(lane, name):
        chosen = f"aiv_subblockid(%as{1 - lane})" * swapped
        return on_vector(lane, f"pto.tpush_to_aic(%{name} : {half}) {{split = {split}}} {chosen}")

    cube = f"%got = pto.tpop_from_aiv {{split = {split}}} -> {tile(shape + 'xf32', *NZ, loc='mat')}\n"
    cube += f"pto.tfree_from_aiv {{split = {split}}}"
    vector = "%as0 = arith.constant 0 : i64\n%as1 = arith.constant 1 : i64" + push(0, "a") + push(1, "b")
    text = piped(cube, vector, f"%a: {half}, %b: {half}", target=target, dir_mask=2, slot_size=4096)
    execution = finished(text, target, a=DATA, b=-DATA)
    np.testing.assert_array_equal(
        held(execution, 0, "got"), join([-DATA, DATA] if swapped else [DATA, -DATA])
    )


def test_the_two_directions_have_rings_of_their_own_in_gm():
    whole = tile("16x32xf32", *NZ, loc="mat")
    cube = f"{PUSH}%got = pto.tpop_from_aiv {{split = 1}} -> {whole}\npto.tfree_from_aiv {{split = 1}}"
    vector = f"pto.tpush_to_aic(%half : {HALF}) {{split = 1}}\n{POP}{FREE}"
    text = piped(cube, vector, f"%acc: {ACC}, %half: {HALF}", target="a2a3", dir_mask=3)
    execution = finished(text, "a2a3", acc=DATA, half=-DATA[:8], ring=np.zeros(8 * 512, np.float32))
    slots = execution.contents("ring").stored.reshape(8, 16, 32)
    np.testing.assert_array_equal(slots[0], DATA)
    np.testing.assert_array_equal(slots[4], np.vstack([-DATA[:8]] * 2))


@pytest.mark.parametrize(
    ("target", "slots"),
    [("a5", 1), ("a5", 2), ("a2a3", 2), ("a2a3", 3)],
)
def test_a_push_waits_for_a_free_slot(target, slots):
    text = streaming(repeat(4, PUSH), repeat(4, POP + FREE), target=target, options=f", slot_num = {slots}")
    marks = {("pto.tpush_to_aiv", 0): "P", ("pto.tpop_from_aic", 1): "."}
    order = "".join(
        marks.get((s.instruction.op.name, s.core.subblock), "") for s in steps(launch(text, target))
    )
    ahead = np.cumsum([1 if mark == "P" else -1 for mark in order])
    assert (len(order), ahead.max(), ahead.min()) == (8, slots, 0)


def test_a_pop_too_many_reads_as_counts():
    finding = only_finding(streaming(repeat(3, PUSH), repeat(4, POP + FREE)))
    assert (finding.kind, finding.op) == ("deadlock", "pto.tpop_from_aic")
    assert "queue down to vector 0 (3 push, 3 pop done so far)" in finding.message
    assert "cube has finished" in finding.message


def test_half_of_a_kernel_says_that_it_is_alone():
    execution = Execution(Source("<text>", streaming(PUSH, POP)), LaunchOptions(entry="k_aiv"))
    execution.advance()
    assert "the core at its other end was not launched" in findings_of(execution)[0].message


def test_a_missing_free_stalls_the_producer_on_a5_only():
    def kernel(target):
        return streaming(repeat(3, PUSH), repeat(3, POP), target=target, options=", slot_num = 2")

    assert "with 2 slots (0 free, 2 push done so far)" in only_finding(kernel("a5")).message
    assert attempt(kernel("a2a3"), "a2a3").findings == []


def test_a2a3_hands_slots_back_in_batches():
    """One slot is free when the third push comes, but the producer has not been told."""
    cube = repeat(3, PUSH) + "pto.sync.set <PIPE_FIX>, 9"
    vector = f"{POP}{FREE}pto.sync.wait <PIPE_V>, 9\n" + repeat(2, POP.replace("%got", "%more") + FREE)
    finding = only_finding(streaming(cube, vector, target="a2a3", options=", slot_num = 2"), "a2a3")
    assert "2 slots handed back 2 at a time (1 free, 2 push" in finding.message
    assert attempt(streaming(cube, vector, options=", slot_num = 2")).findings == []


def test_on_a5_a_tile_is_its_slot_and_a_later_push_overwrites_it():
    cube = PUSH + PUSH.replace("%acc", "%next")
    vector = POP + FREE + POP.replace("%got", "%second") + FREE
    text = piped(cube, vector, f"%acc: {ACC}, %next: {ACC}", options=", slot_num = 1")
    np.testing.assert_array_equal(held(finished(text, acc=DATA, next=-DATA), 1, "got"), -DATA[:8])


def test_on_a5_an_unsplit_entry_never_reaches_the_second_vector_core():
    pop = f"%got = pto.tpop_from_aic {{split = 0}} -> {tile('16x32xf32')}"
    finding = only_finding(streaming(PUSH.replace("= 1}", "= 0}"), on_vector(1, pop)))
    assert "to vector 1 (0 push" in finding.message


VIEW = "!pto.tensor_view<8x32xf32>"


def global_entries(start, cube, vector):
    slot = f"%slot = pto.make_tensor_view %ring, shape = [%c8, %c32], strides = [%c32, %c1] : {VIEW}\n"
    return pair(
        slot + start.replace("SIDE", "aic") + cube,
        slot + start.replace("SIDE", "aiv") + vector,
        "%ring: !pto.ptr<f32>",
    )


BY_ID = f"pto.SIDE_initialize_pipe {{dir_mask = MASK, slot_size = 2048}} (gm_slot_tensor = %slot : {VIEW})\n"
LOWERED = f"""
    %pipe = pto.initialize_l2g2l_pipe {{dir_mask = 1, slot_size = 2048, slot_num = 8, flag_base = 0}}
        (%slot : {VIEW}) -> !pto.pipe
    %entry = pto.declare_global -> {VIEW}
"""


def by_id(to, source):
    return (
        f"%entry = pto.talloc_to_{to} {{split = 1}} -> {VIEW}\n"
        f"pto.tpush_to_{to}(%entry : {VIEW}) {{split = 1}}",
        f"%entry = pto.tpop_from_{source} {{split = 1}} -> {VIEW}\n"
        f"pto.tfree_from_{source}(%entry : {VIEW}) {{split = 1}}",
    )


def lowered(*names):
    return "".join(f"pto.{name}(%entry, %pipe : {VIEW}, !pto.pipe) {{split = 1}}\n" for name in names)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("start", "cube", "vector"),
    [
        (BY_ID.replace("MASK", "1"), *by_id("aiv", "aic")),
        (BY_ID.replace("MASK", "2"), *by_id("aic", "aiv")[::-1]),
        (LOWERED, lowered("talloc", "tpush"), lowered("tpop", "tfree")),
    ],
)
def test_a_global_entry_is_a_view_of_its_slot(target, start, cube, vector):
    ring = np.arange(8 * 512, dtype=np.float32)
    execution = finished(global_entries(start, repeat(3, cube), repeat(3, vector)), target, ring=ring)
    third = ring.reshape(8, 2, 8, 32)[2]
    for core, half in enumerate([0, 0, 1]):
        np.testing.assert_array_equal(held(execution, core, "entry"), third[half])


def test_a_lowered_pipe_at_a_fixed_address():
    start = """
        %at = arith.constant 4096 : i32
        %pipe = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 2048, slot_num = 2, flag_base = 0}
            (%at : i32) -> !pto.pipe
    """
    cube = repeat(2, f"pto.tpush(%acc, %pipe : {ACC}, !pto.pipe) {{split = 1}}")
    pop = (
        f"pto.tpop(%got, %pipe : {HALF}, !pto.pipe) {{split = 1}}\npto.tfree(%pipe : !pto.pipe) {{split = 1}}"
    )
    vector = f"%got = pto.declare_tile -> {HALF}\n{repeat(2, pop)}"
    execution = finished(pair(start + cube, start + vector, f"%acc: {ACC}"), acc=DATA)
    np.testing.assert_array_equal(held(execution, 2, "got"), DATA[8:])
    assert "UB at 0x1800" in execution.contents("got").description


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        (
            streaming(PUSH, POP + FREE, slot_size=512),
            "capacity",
            "takes 1024 bytes, but a slot of down has 512",
        ),
        (
            streaming(repeat(2, PUSH), repeat(2, POP + FREE), size=2048),
            "out-of-bounds",
            "bytes 2048:3072 of down",
        ),
        (streaming(PUSH, POP + FREE + FREE), "unbalanced-sync", "freed more often than it was popped"),
        (streaming(PUSH, "", options=", nosplit = true"), "constraint", "has nosplit = true"),
        (streaming(PUSH, "", dir_mask=2), "constraint", "does not lead to the vector cores"),
        (streaming(PUSH.replace("{", "{id = 4, "), ""), "constraint", "there is no pipe 4"),
        (streaming("", PUSH), "constraint", "runs only on a cube core"),
    ],
)
def test_misuse(text, kind, expected):
    finding = attempt(text).findings[0]
    assert finding.kind == kind
    assert expected in finding.message


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (f"pto.tpush_to_aiv(%acc : {ACC}) {{split = 5}}", "split is from 0 to 4"),
        (f"pto.tpush_to_aiv(%acc : {ACC}) {{split = 3}}", "odd for 3 and 4"),
        (f"pto.tpush_to_aic(%acc : {ACC}) {{split = 0}}", "a tile is in UB"),
        (f"%t = pto.tpop_from_aic(%c1, %c1) {{split = 0}} -> {HALF}", "valid region is dynamic"),
        (f"%t = pto.tpop_from_aic {{split = 3}} -> {HALF}", "an odd split has valid_row"),
        ("pto.tfree_from_aiv {split = 3}", "split is 0, 1 or 2"),
    ],
)
def test_rules(op, expected):
    assert expected in complaint(function(op, f"%acc: {ACC}"))
