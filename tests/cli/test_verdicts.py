"""What a command's status and the order of its findings say."""

import json

import numpy as np

from ptodbg.cli.main import main

COPIES = """func.func @copies(%x: memref<1xi32>, %early: memref<1xi32>, %late: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %v = memref.load %x[%c0] : memref<1xi32>
  memref.store %v, %early[%c0] : memref<1xi32>
  memref.store %v, %late[%c0] : memref<1xi32>
  return
}
"""


def test_mismatches_come_in_the_order_of_their_steps(tmp_path, capsys):
    np.save(golden := tmp_path / "golden.npy", np.array([2], np.int32))
    main(
        ["run", "-c", COPIES, "--arg=x=[1]", f"--expect=late={golden}", f"--expect=early={golden}", "--json"]
    )
    assert [finding["line"] for finding in json.loads(capsys.readouterr().out)["findings"]] == [4, 5]


def test_a_bisection_that_compared_nothing_is_no_success(tmp_path):
    dumps = (COPIES, COPIES.replace("memref.load", "fancy.load"))
    (log := tmp_path / "passes.log").write_text(
        "".join(f"// -----// IR Dump After P (p) //----- //\n{d}" for d in dumps)
    )
    assert main(["bisect", str(log)]) == 3
