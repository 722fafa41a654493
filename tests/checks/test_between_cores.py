"""Cache lines that cores share, and flags that they poll in global memory."""

import numpy as np
import pytest
from support import attempt, kinds, run

KERNEL = """
!p = !pto.ptr<i32>
!t = !pto.tile_buf<vec, 1x8xi32>
!w = !pto.partition_tensor_view<1x8xi32>
func.func @k(%p: !p) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %b = pto.get_block_idx
  %block = arith.index_cast %b : i64 to index
  %v = pto.make_tensor_view %p, shape = [%c1, %c64], strides = [%c64, %c1] : !pto.tensor_view<?x?xi32>
  %w = pto.partition_view %v, offsets = [%c0, %c8], sizes = [%c1, %c8] : !pto.tensor_view<?x?xi32> -> !w
  %x = pto.alloc_tile : !t
  %is_first = arith.cmpi eq, %block, %c0 : index
  scf.if %is_first {
    FIRST
  } else {
    SECOND
  }
  return
}"""
COPY = "pto.texpands ins(%one) outs(%x)\n pto.tstore ins(%x) outs(%w)"


def two_cores(first, second, go=attempt):
    return go(KERNEL.replace("FIRST", first).replace("SECOND", second), blocks=2, p=np.zeros(64, np.int32))


def store(at, op="store_scalar"):
    return f"pto.{op} %one, %p[%c{at}] : !p, i32\n"


@pytest.mark.parametrize(
    ("first", "second"),
    [(store(0), store(1)), (store(0), COPY), (COPY, store(0)), (store(0, "st_dev"), store(1))],
)
def test_a_cached_store_owns_its_whole_line(first, second):
    (race,) = two_cores(first, second).findings
    assert race.kind == "race" and "cache line: bytes 0:64" in race.message


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (store(0), store(16)),
        (store(16), COPY),
        (store(0, "st_dev"), store(1, "st_dev")),
        (store(0, "st_dev"), COPY),
        (store(0) + store(1), store(0) + store(1)),
    ],
)
def test_lines_apart_uncached_writes_and_the_same_stores_are_safe(first, second):
    two_cores(first, second, run)


DCCI = 'pto.dcci %p "ENTIRE_DATA_CACHE" : !p\n'
USE = "pto.tload ins(%w) outs(%x)\n"


def wait(read="load_scalar", refresh=DCCI):
    return f"""
    scf.while : () -> () {{
      {refresh}
      %flag = pto.{read} %p[%c16] : !p -> i32
      %is_down = arith.cmpi eq, %flag, %zero : i32
      scf.condition(%is_down)
    }} do {{
      scf.yield
    }}
    """


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("poll", [wait(), wait("ld_dev", "")])
def test_a_polled_flag_orders_what_was_written_before_it(poll, order):
    two_cores(*[f"{COPY}\n{store(16)}{DCCI}", poll + USE][::order], run)


@pytest.mark.parametrize("order", [1, -1])
def test_but_not_what_is_written_after_it(order):
    (race,) = two_cores(*[store(16) + DCCI + COPY, wait() + USE][::order]).findings
    assert "pto.tload" in race.message and "pto.tstore" in race.message


def test_a_poll_of_a_cached_copy_orders_nothing():
    races = two_cores(f"{COPY}\n{store(16)}", wait(refresh="") + USE).findings
    assert len(races) == 2 and "dcci" in races[0].fix


def test_a_search_is_no_poll():
    search = f"""
    %found = scf.while (%i = %c0) : (index) -> index {{
      {DCCI}
      %value = pto.load_scalar %p[%i] : !p -> i32
      %goes_on = arith.cmpi eq, %value, %zero : i32
      scf.condition(%goes_on) %i : index
    }} do {{
    ^bb0(%j: index):
      %k = arith.addi %j, %c1 : index
      scf.yield %k : index
    }}"""
    assert kinds(two_cores(COPY, search)) == ["race"]


BARRIER = """
using namespace AscendC;
__global__ __aicore__ void k(__gm__ int32_t* p) {
    GlobalTensor<int32_t> global; global.SetGlobalBuffer(p, 64);
    LocalTensor<int32_t> ones(TPosition::VECCALC, 0, 8), seen(TPosition::VECCALC, 256, 32);
    int own = GetBlockIdx();
    Duplicate(ones, 1, 8); PipeBarrier<PIPE_ALL>();
    DataCopy(global[32 + 8 * own], ones, 8); PipeBarrier<PIPE_ALL>();
    DataCopy(global[8 * own], ones, 8); PipeBarrier<PIPE_ALL>();
    LOOP {
        DataCopy(seen, global, 24); PipeBarrier<PIPE_ALL>();
        int arrived = 0;
        for (int i = 0; i < 3; ++i) arrived += seen.GetValue(8 * i);
        if (arrived == 3) break;
    }
    DataCopy(seen, global[32], 24);
}"""


@pytest.mark.parametrize(
    ("loop", "is_clean"), [("while (true)", True), ("for (int n = 0; n < 2; ++n)", False)]
)
def test_a_barrier_made_of_copies(loop, is_clean):
    debugger = attempt(BARRIER.replace("LOOP", loop), blocks=3, p=np.zeros(64, np.int32))
    assert set(kinds(debugger)) == (set() if is_clean else {"race"})


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        ("memref.store %value, %own[%c0] : !own", ["race"]),
        ("linalg.fill ins(%value : i32) outs(%own : !own)", []),
    ],
)
def test_an_op_on_a_whole_array_is_no_scalar_store(write, expected):
    text = f"""
    !own = memref<1xi32, strided<[1], offset: ?>>
    func.func @k(%p: memref<16xi32>) {{
      %c0 = arith.constant 0 : index
      %value = arith.constant 7 : i32
      %b = hivm.hir.get_block_idx -> i64
      %block = arith.index_cast %b : i64 to index
      %own = memref.subview %p[%block] [1] [1] : memref<16xi32> to !own
      {write}
      return
    }}"""
    assert kinds(attempt(text, blocks=2)) == expected
