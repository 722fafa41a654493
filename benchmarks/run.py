"""`python benchmarks/run.py`: ptodbg beside bare NumPy, as ratios of CPU time. Every check is on."""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import kernels
import numpy as np
from ml_dtypes import bfloat16

import ptodbg


def seconds(work: Callable[[], object], repeats: int = 7) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def process(*arguments: str) -> resource.struct_rusage:
    # With compiled bytecode, as an installed package has.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return usage


def process_seconds(*arguments: str) -> float:
    return min(usage.ru_utime + usage.ru_stime for usage in (process(*arguments) for _ in range(7)))


def row(work: str, measured: str, target: str) -> None:
    print(f"| {work} | {measured} | {target} |", flush=True)


def ratio(work: str, ours: float, baseline: float, most: int) -> None:
    row(work, f"{ours / baseline:.1f}× ({ours * 1e3:.1f} ms against {baseline * 1e3:.1f})", f"≤ {most}×")


def against_numpy(work: str, text: str, baseline: Callable[..., None], most: int, **args: object) -> None:
    debugger = ptodbg.loads(text, args=args)
    ours = seconds(lambda: (debugger.restart(), debugger.run()))
    ratio(work, ours, seconds(lambda: baseline(**args)), most)
    assert debugger.findings == []
    got, expected = (np.asarray(array, np.float32).ravel() for array in (debugger["out"].array, args["out"]))
    np.testing.assert_allclose(got, expected, rtol=1e-2, atol=1e-3)


def start_up() -> None:
    numpy = process_seconds("-c", "import numpy")
    ratio(
        "`ptodbg run` of the TREMS example, against `import numpy`",
        process_seconds("-m", "ptodbg", "run", "--example", "trems"),
        numpy,
        2,
    )
    short, long = kernels.long_program(5_000), kernels.long_program(50_000)
    loading = seconds(lambda: ptodbg.loads(short))
    ratio("Loading 5,000 lines, against `import numpy`", loading, numpy, 2)
    ratio("Loading 50,000 lines, against 5,000", seconds(lambda: ptodbg.loads(long), 2), loading, 12)


def throughput() -> None:
    uniform = np.random.default_rng(0).random
    x, weight = uniform((16, 8192)).astype(bfloat16), uniform((8192, 256)).astype(bfloat16)
    gain, vector = uniform((1, 8192), np.float32), uniform(16384, np.float32)
    against_numpy(
        "RMSNorm, 16×8192 bf16", kernels.RMSNORM, kernels.rmsnorm, 10, x=x, gain=gain, out=np.zeros_like(x)
    )
    product = np.zeros((16, 256), np.float32)
    against_numpy(
        "Matmul, 16×8192 by 8192×256 bf16",
        kernels.matmul_program(256),
        kernels.matmul,
        8,
        a=x,
        b=weight,
        out=product,
    )
    against_numpy(
        "64-lane load, add, store",
        kernels.LANES,
        kernels.lanes,
        10,
        x=vector,
        out=np.zeros_like(vector),
        rounds=8,
    )


def history() -> None:
    short, long = (ptodbg.loads(kernels.LANES, args={"rounds": rounds}) for rounds in (98, 980))
    ratio("A million steps, against 100,000", seconds(long.run, 1), seconds(short.run, 1), 12)
    times = []
    for position in random.Random(0).sample(range(1, long.position), 100):
        long.goto(position)
        times.append(seconds(long.back, 1) * 1e3)
    row(
        "One step back, at 100 places in a million",
        f"median {median(times):.1f} ms, most {max(times):.1f}",
        "≤ 20 ms",
    )


def memory() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program, weight = Path(folder, "matmul.pto"), Path(folder, "weight.bin")
        program.write_text(kernels.matmul_program(25600))
        with weight.open("wb") as file:
            file.truncate(8192 * 25600 * 2)
        code = (
            "import sys; from ptodbg.cli.main import main; main(sys.argv[1:]);"
            "print(open('/proc/self/status').read(), file=sys.stderr)"
        )
        command = [sys.executable, "-c", code, "run", str(program), "--arg", f"b={weight}"]
        status = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    private = int(status[status.index("RssAnon:") + 1]) >> 10
    row(
        "Reading 1% of a 400 MB weight file",
        f"{private} MB of private memory in all",
        "follows what is touched",
    )


if __name__ == "__main__":
    print("| Work | Measured | Target |\n|---|---|---|")
    for part in (start_up, throughput, history, memory):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
