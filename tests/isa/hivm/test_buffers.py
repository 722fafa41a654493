import numpy as np
from support import attempt, only_finding, run

from tests.isa.hivm.memrefs import constants, kernel, memref, move, placed

GM, UB = memref("8xf32"), memref("8xf32", "ub")
X = np.arange(8, dtype=np.float32)


def test_memrefs_at_one_address_are_the_same_bytes():
    text = placed("a", UB, 64) + placed("b", memref("8xi32", "ub"), 64) + move("load", "x", GM, "a", UB)
    assert (run(text, x=X)["%b"].array == X.view(np.int32)).all()


def test_an_address_must_start_a_block():
    assert only_finding(placed("a", UB, 4)).kind == "misaligned"


def test_several_addresses_take_turns():
    text = f"""{constants("i64", ping=0, pong=32)}{constants(c0=0, c1=1, c3=3)}
    scf.for %i = %c0 to %c3 step %c1 {{
      %slot = hivm.hir.pointer_cast(%ping, %pong) : {UB}
      %count = hivm.hir.multi_buffer_counter -> i64
      %value = arith.sitofp %count : i64 to f32
      memref.store %value, %slot[%c0] : {UB}
    }}
    {placed("both", memref("16xf32", "ub"), 0)}"""
    assert run(text)["%both"].array[[0, 8]].tolist() == [2, 1]


def test_dynamic_sizes_complete_the_type():
    text = constants("i64", at=0) + constants(n=3)
    text += f"%a = hivm.hir.pointer_cast(%at) [%n] : {memref('?x8xf32', 'ub')}"
    assert run(text)["%a"].array.shape == (3, 8)


def test_i1_at_an_address_is_read_as_bits():
    bytes_, bits = memref("2xi8", "ub"), memref("16xi1", "ub")
    text = placed("a", bytes_, 32) + placed("m", bits, 32) + move("load", "x", memref("2xi8"), "a", bytes_)
    assert np.flatnonzero(run(text, x=np.int8([5, -128]))["%m"].array).tolist() == [0, 2, 15]


def test_writing_some_bits_defines_only_those():
    bits, part = memref("16xi1", "ub"), memref("3xi1", "ub", "[1], offset: 7")
    text = placed("m", bits, 32) + f"%part = memref.subview %m[7] [3] [1] : {bits} to {part}\n"
    mask = run(text + move("copy", "x", memref("3xi1", "ub"), "part", part), x=[1, 0, 1])["%m"]
    assert np.flatnonzero(mask.defined).tolist() == [7, 8, 9]
    assert mask.array[7:10].tolist() == [True, False, True]


def test_each_block_has_its_own_part_of_the_workspace():
    pool, cell = memref("?xi8"), memref("1xi64")
    body = f"""{constants(c0=0, c8=8)}
    %mine = memref_ext.alloc_workspace() from %pool offset = [%c8] : from {pool} to {cell}
    %block = hivm.hir.get_block_idx -> i64
    memref.store %block, %mine[%c0] : {cell}"""
    debugger = attempt(kernel(body, pool=pool), blocks=2, pool=np.full(32, -1, np.int8))
    assert ["one cache line" in finding.message for finding in debugger.findings] == [True]
    assert debugger["%pool"].array.view(np.int64).tolist() == [-1, 0, -1, 1]


def test_bitcast_keeps_the_bits():
    text = "%y = hivm.hir.bitcast %x : tensor<8xf32> -> tensor<8xi32>"
    assert (run(text, x=X)["%y"].array == X.view(np.int32)).all()


def test_why_follows_one_bit_of_a_byte():
    bits = memref("16xi1", "ub")
    debugger = run(placed("m", bits, 32) + move("copy", "x", bits, "m", bits))
    assert "%x[11]" in str(debugger.why("%m", (11,)))


def test_a_constant_memref():
    assert run("%m = arith.constant dense<[1, 2]> : memref<2xi32>")["%m"].array.tolist() == [1, 2]
