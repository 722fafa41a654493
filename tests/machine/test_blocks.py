"""Launches of many blocks: what they keep, what can still be seen of them, and cores that poll."""

import numpy as np
import pytest
from support import attempt, example, kinds, line_of, only_finding, run

import ptodbg
from ptodbg.replay import history

NUMBERS = np.arange(32 * 6, dtype=np.float32)


@pytest.fixture(params=[3, 40, 2000])
def grid(request, monkeypatch):
    monkeypatch.setattr(history, "WORK_BETWEEN_MARKS", request.param)
    return ptodbg.load(example("grid"), blocks=6, args={"in": NUMBERS, "out": np.zeros_like(NUMBERS)})


def test_only_the_first_block_and_the_running_one_hold_memory(grid):
    def holding():
        cores = grid._execution.cores
        return [core.block for core in cores if any(buffer.data.size for buffer in core.local.buffers())]

    grid.break_at("vmul", core=3)
    grid.run()
    assert holding() == [0, 3]
    grid.run()
    assert holding() == [0, 5]
    grid.run_back()
    assert holding() == [0, 3]


def test_an_ended_block_can_still_be_looked_at_and_asked_about(grid):
    grid.run()
    end = grid.position
    for block in (2, 4, 2, 0):
        grid.core = block
        assert grid["%y"].array.tolist() == (NUMBERS[32 * block :][:32] ** 2).tolist()
        assert grid.why("%y", 5).inputs() == {("%in", (32 * block + 5,))}
        assert (grid.position, grid.core, grid["%number"].array) == (end, block, block)
    assert grid["%out"].array.tolist() == (NUMBERS**2).tolist()


def test_a_block_that_has_not_begun_shows_its_parameters(grid):
    grid.core = 4
    assert grid["%grid_x"].array == 6
    grid.run()
    assert (grid.findings, grid["%out"].array.tolist()) == ([], (NUMBERS**2).tolist())


def test_an_ended_block_can_be_edited(grid):
    grid.run()
    grid.core = 2
    grid.set("%y[0]", -1)
    end = grid.position
    grid.goto(0)
    grid.goto(end)
    grid.core = 2
    assert grid["%y[:2]"].array.tolist() == [-1, 65**2]


def test_a_watchpoint_stops_once_for_each_block_that_changes_it(grid):
    grid.watch("%out")
    stops = []
    while not grid.finished:
        grid.run()
        stops.append(np.count_nonzero(grid["%out"].array))
    assert stops == [32 * n - 1 for n in (1, 2, 3, 4, 5, 6, 6)]


POLLING = """
func.func @k(%flags: !pto.ptr<i32>, %out: !pto.ptr<i32>) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0 : i32
  %seven = arith.constant 7 : i32
  %id = pto.get_block_idx
  %block = arith.index_cast %id : i64 to index
  %is_first = arith.cmpi eq, %block, %c0 : index
  scf.if %is_first {
    %seen = scf.while : () -> i32 {
      %other = pto.load_scalar %flags[%c16] : !pto.ptr<i32> -> i32
      %flag = pto.load_scalar %flags[%c0] : !pto.ptr<i32> -> i32
      %is_unset = arith.cmpi eq, %flag, %zero : i32
      scf.condition(%is_unset) %flag : i32
    } do {
    ^bb0(%unused: i32):
      scf.yield
    }
    pto.store_scalar %seen, %out[%c0] : !pto.ptr<i32>, i32
  } else {
    pto.store_scalar %seven, %flags[WHERE] : !pto.ptr<i32>, i32
  }
  return
}"""


def test_a_core_that_polls_lets_the_others_run():
    debugger = attempt(POLLING.replace("WHERE", "%c0"), blocks=2, flags=[0] * 32, out=[0])
    assert debugger["%out"].array.tolist() == [7]
    end = debugger.position
    assert end < 100
    debugger.goto(0)
    debugger.goto(end)
    assert debugger.finished


def test_polling_for_what_nobody_writes_is_a_deadlock():
    debugger = attempt(POLLING.replace("WHERE", "%c16"), blocks=2, flags=[0] * 32, out=[0])
    (finding,) = [each for each in debugger.findings if each.kind == "deadlock"]
    assert "block 0 polls bytes" in finding.message
    assert finding.line in (line_of(POLLING, "%other ="), line_of(POLLING, "%flag ="))


def test_a_loop_that_reads_one_address_and_gets_on_does_not_yield():
    text = """
    func.func @k(%x: !pto.ptr<i32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c50 = arith.constant 50 : index
      scf.for %i = %c0 to %c50 step %c1 {
        %v = pto.load_scalar %x[%c0] : !pto.ptr<i32> -> i32
      }
      return
    }"""
    debugger, cores = ptodbg.loads(text, blocks=2), []
    while not debugger.finished:
        cores.append(debugger.core)
        debugger.step()
    assert (cores, kinds(debugger)) == (sorted(cores), [])


STORING = """
!whole = !pto.tensor_view<?x?xf32>
!part = !pto.partition_tensor_view<1x8xf32>
func.func @k(%out: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %id = pto.get_block_idx
  %number = arith.sitofp %id : i64 to f32
  %is_first = arith.cmpi eq, %id, FIRST : i64
  %view = pto.make_tensor_view %out, shape = [%c1, %c8], strides = [%c8, %c1] : !whole
  %to = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c1, %c8] : !whole -> !part
  %x = pto.alloc_tile : !pto.tile_buf<vec, 1x8xf32>
  pto.texpands ins(%number) outs(%x)
  scf.if %is_first {
    pto.tstore ins(%x) outs(%to)
  } else {
    pto.tstore ins(%x) outs(%to) {atomicType = #pto<atomic_type atomic_add>}
  }
  return
}"""


def storing(plain_block):
    constant = f"%first = arith.constant {plain_block} : i64\n  %is_first ="
    return STORING.replace("%is_first =", constant).replace("FIRST", "%first")


def test_atomic_stores_do_not_race_with_each_other():
    assert run(storing(-1), blocks=40, out=[0.0] * 8)["%out"].array.tolist() == [sum(range(40))] * 8


@pytest.mark.parametrize("plain_block", [0, 39])
def test_a_plain_store_races_with_atomic_ones_before_it_and_after(plain_block):
    assert only_finding(storing(plain_block), blocks=40, out=[0.0] * 8).kind == "race"


def test_the_same_read_in_a_row_of_calls_is_no_spin():
    calls = "func.call @peek(%p) : (!pto.ptr<f32>) -> ()\n" * 8
    text = f"""
    func.func private @peek(%p: !pto.ptr<f32>) {{
      %c0 = arith.constant 0 : index
      %v = pto.load_scalar %p[%c0] : !pto.ptr<f32> -> f32
      return
    }}
    func.func @k(%p: !pto.ptr<f32>) {{
      {calls}
      return
    }}"""
    assert attempt(text, blocks=2).findings == []


def test_a_loop_that_gets_on_only_in_its_tiles_does_not_yield():
    text = """
    func.func @k(%x: !pto.ptr<i32>) {
      %c0 = arith.constant 0 : index
      %none = arith.constant 0 : i8
      %count = pto.alloc_tile : !pto.tile_buf<vec, 1x64xf32>
      %over = pto.alloc_tile : !pto.tile_buf<vec, 1x32xi8, valid=1x8>
      pto.texpands ins(0.0) outs(%count)
      scf.while : () -> () {
        %v = pto.load_scalar %x[%c0] : !pto.ptr<i32> -> i32
        pto.tadds ins(%count, 1.0) outs(%count)
        pto.tcmps ins(%count, 30.0 {cmpMode = #pto<cmp gt>}) outs(%over)
        %bits = pto.tgetval ins(%over, %c0) outs : i8
        %goes_on = arith.cmpi eq, %bits, %none : i8
        scf.condition(%goes_on)
      } do {
        scf.yield
      }
      return
    }"""
    assert (run(text, blocks=2)["%count"].array == 31).all()


def test_the_same_values_stored_one_place_apart_race():
    text = """
    func.func @k(%x: !pto.tile_buf<vec, 1x8xf32>, %out: memref<1x9xf32>) {
      %id = pto.get_block_idx
      %at = arith.index_cast %id : i64 to index
      %to = memref.subview %out[0, %at] [1, 8] [1, 1]
          : memref<1x9xf32> to memref<1x8xf32, strided<[9, 1], offset: ?>>
      pto.tstore ins(%x) outs(%to)
      return
    }"""
    assert only_finding(text, blocks=2, x="arange", out=[0.0] * 9).kind == "race"
