import json
import zipfile
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import ptodbg

SIZES = "%nx: i32, %ny: i32, %nz: i32"
ADAPTER = f"""func.func @k(%lock: memref<?xi8>, %space: memref<?xi8>, %in: memref<?xi32>, %out: memref<?xi32>,
    {SIZES}, %x: i32, %y: i32, %z: i32)
    attributes {{SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64,
      global_kernel = "local", mix_mode = "aiv"}} {{
  %i = arith.index_cast %x : i32 to index
  %v = memref.load %in[%i] : memref<?xi32>
  %w = arith.addi %v, %v : i32
  memref.store %w, %out[%i] : memref<?xi32>
  return
}}"""
COMPILED = f"""func.func @k(%ffts: i64 {{hacc.arg_type = #hacc.arg_type<ffts_base_address>}},
    %lock: memref<?xi8> {{hacc.arg_type = #hacc.arg_type<sync_block_lock>}},
    %space: memref<?xi8> {{hacc.arg_type = #hacc.arg_type<workspace>}},
    %in: memref<?xi32>, %out: memref<?xi32>, %a: i32, %b: i32, %c: i32, {SIZES})
    attributes {{SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, hacc.entry, mix_mode = "aiv"}} {{
  %x = hivm.hir.get_block_idx -> i64
  %i = arith.index_cast %x : i64 to index
  %v = memref.load %in[%i] : memref<?xi32>
  %w = arith.addi %v, %v : i32
  memref.store %w, %out[%i] : memref<?xi32>
  return
}}"""


def seen_by_each_block(debugger, blocks):
    seen = []
    for debugger.core in range(blocks):
        seen.append(tuple(int(debugger[at].array) for at in range(4, 10)))
    return seen


@pytest.mark.parametrize("mark", ['global_kernel = "local"', "hacc.entry"])
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_program_ids_follow_the_target_s_launch_order(target, mark):
    debugger = ptodbg.loads(ADAPTER.replace('global_kernel = "local"', mark), grid=(2, 3, 2), target=target)
    z_fastest = list(product(range(2), range(3), range(2)))
    ids = z_fastest if target == "a2a3" else [each[::-1] for each in z_fastest]
    assert seen_by_each_block(debugger, 12) == [(2, 3, 2, *each) for each in ids]


def test_a_compiled_kernel_takes_only_the_sizes():
    debugger = ptodbg.loads(COMPILED, grid=(4, 2), args={"a": 9})
    assert [debugger[name].array for name in ("a", "b", "c", "nx", "ny", "nz")] == [9, 1, 1, 4, 2, 1]


def test_the_grid_is_an_assumption_until_it_is_given():
    def assumed(**options):
        return " ".join(map(str, ptodbg.loads(ADAPTER, **options).assumptions))

    assert "taken as 3,1,1. --grid" in assumed(blocks=3)
    assert "--grid" not in assumed(grid=(3,))
    assert "%lock" not in assumed() and "%space" not in assumed()


def test_a_trace_of_the_first_release_keeps_its_inputs(tmp_path):
    ptodbg.loads(ADAPTER, grid=(4,)).save(tmp_path / "new.ptotrace")
    with (
        zipfile.ZipFile(tmp_path / "new.ptotrace") as new,
        zipfile.ZipFile(tmp_path / "old.ptotrace", "w") as old,
    ):
        manifest = json.loads(new.read("trace.json"))
        del manifest["launch"]["first_release"]
        old.writestr("trace.json", json.dumps(manifest | {"format": 1}))
        old.writestr("program.txt", ADAPTER)
    assert seen_by_each_block(ptodbg.load(tmp_path / "new.ptotrace"), 1) == [(4, 1, 1, 0, 0, 0)]
    debugger = ptodbg.load(tmp_path / "old.ptotrace")
    assert seen_by_each_block(debugger, 1) == [(1, 1, 1, 4, 1, 1)]
    assert any("in place of the program ids" in each.what for each in debugger.assumptions)


@pytest.mark.parametrize("inputs", [[], ["--arg", "2=in.npy"], ["--inputs", "all.npz"]])
def test_diff_compares_two_passes_whose_parameters_have_moved(cli, inputs):
    dumps = {"early": ADAPTER, "late": COMPILED, "broken": COMPILED.replace("addi", "subi")}
    Path("k.log").write_text(
        "".join(f"// -----// IR Dump After X ({n}) //----- //\n{t}\n" for n, t in dumps.items())
    )
    np.save("in.npy", np.arange(1, 5, dtype="i4"))
    np.savez("all.npz", **{"2": np.load("in.npy")})
    command = "diff", "k.log", "--grid", "4", *inputs, "--pass", "early", "--pass"
    assert "k.log at early and k.log at late give the same outputs" in cli(*command, "late")[1]
    status, out, _ = cli(*command, "broken")
    assert (status, "arith.subi" in out) == (1, True)


def test_programs_may_store_neighbouring_rows_within_a_cache_line():
    row = "memref<3xi32, strided<[1], offset: ?>>"
    body = f"""%c3 = arith.constant 3 : index
      %at = arith.muli %i, %c3 : index
      %row = memref.reinterpret_cast %out to offset: [%at], sizes: [3], strides: [1] : memref<?xi32> to {row}
      %t = tensor.splat %x : tensor<3xi32>
      bufferization.materialize_in_destination %t in writable %row : (tensor<3xi32>, {row}) -> ()"""
    debugger = ptodbg.loads(ADAPTER.replace("memref.store %w, %out[%i] : memref<?xi32>", body), grid=(2,))
    debugger.run()
    assert (debugger.findings, debugger["out"].array[:6].tolist()) == ([], [0, 0, 0, 1, 1, 1])
