from pipes import acc, piped

import numpy as np
import pytest
from kernels import complaint, function
from support import attempt, only_finding, run, tile

BUFFERS = "(c2v_consumer_buf = %at : i32, v2c_consumer_buf = %at : i32)"
PARAMETERS = "%at: i32, %view: !pto.tensor_view<16x16xf32>"
EPILOGUE = "acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = QUANT, relu = no_relu>"


def init(options, operands=BUFFERS):
    return f"pto.aic_initialize_pipe {{slot_size = 64, {options}}} {operands}"


def reserve(options):
    return f'%r = pto.reserve_buffer {{name = "r", location = <vec>, {options}}} -> i32'


@pytest.mark.parametrize(
    ("target", "op", "expected"),
    [
        ("a5", init("dir_mask = 4"), "dir_mask is 1, 2 or 3"),
        ("a5", init("dir_mask = 1, slot_num = 0"), "are positive"),
        ("a5", init("dir_mask = 1, local_slot_num = 1"), "local_slot_num is not given"),
        ("a2a3", init("dir_mask = 3, local_slot_num = 5"), "local_slot_num is from 1 to slot_num"),
        ("a5", init("dir_mask = 3", "(c2v_consumer_buf = %at : i32)"), "each direction has its consumer_buf"),
        (
            "a5",
            init("dir_mask = 1", "(gm_slot_tensor = %view : !pto.tensor_view<16x16xf32>)"),
            "or twice that",
        ),
        ("a5", init("dir_mask = 1, " + EPILOGUE.replace("QUANT", "f32_f16")), "nosplit = true"),
        ("a5", init("dir_mask = 1, nosplit = true, " + EPILOGUE), "a known layout, quant and relu"),
        (
            "a2a3",
            init("dir_mask = 1, nosplit = true, " + EPILOGUE.replace("QUANT", "qs322bf16_pre_vec")),
            "before a5",
        ),
        (
            "a5",
            "%p = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 64, slot_num = 2, flag_base = 15}"
            "(%at : i32) -> !pto.pipe",
            "are among the 16",
        ),
        ("a5", reserve("size = 0, auto = true"), "size is positive"),
        ("a5", reserve("size = 64, auto = false"), "base is given unless auto"),
        (
            "a5",
            '%r = pto.import_reserved_buffer {name = "r", peer_func = @nobody} -> i32',
            "no function @nobody",
        ),
        (
            "a5",
            '%r = pto.import_reserved_buffer {name = "r", peer_func = @kernel} -> i32',
            "reserves no buffer",
        ),
    ],
)
def test_rules(target, op, expected):
    assert expected in complaint(function(op, PARAMETERS, kind="cube"), target)


def test_a_reservation_is_its_address():
    assert run(function(reserve("size = 64, auto = false, base = 4096")))["r"].array == 4096
    assert only_finding(function(reserve("size = 8192, auto = false, base = 258048"))).kind == "capacity"


def test_the_ends_must_agree():
    text = piped("", "").replace("slot_size = 2048", "slot_size = 1024", 1)
    assert (
        "8 slots of 2048 bytes here, but 8 slots of 1024 bytes at its other end" in only_finding(text).message
    )


def test_on_a2a3_a_pipe_needs_its_ring():
    assert "needs gm_slot_buffer" in attempt(piped("", ""), "a2a3").findings[0].message


@pytest.mark.parametrize("halves_without_index", [0, 1])
def test_each_block_of_a_pypto_kernel_has_its_own_part_of_the_ring(halves_without_index):
    source = acc("16x32xf32")
    cube = f"pto.tpush_to_aiv(%acc : {source}) {{split = 1}}"
    vector = f"%got = pto.tpop_from_aic {{split = 1}} -> {tile('8x32xf32')}\npto.tfree_from_aic {{split = 1}}"
    text = piped(cube, vector, f"%acc: {source}, %__pypto_spmd_block_idx: i32", target="a2a3")
    text = text.replace(", %__pypto_spmd_block_idx: i32", "", halves_without_index)
    ring = run(text, "a2a3", 2, acc="ones", ring=np.zeros(16 * 512, np.float32))["ring"].array
    assert np.flatnonzero(ring.reshape(16, 512).all(1)).tolist() == [0, 8]
