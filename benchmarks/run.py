"""`python benchmarks/run.py`: ptodbg beside bare NumPy, as ratios of CPU time. Every check is on."""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import kernels
import numpy as np
from ml_dtypes import bfloat16

import ptodbg
from ptodbg.replay.opening import examples

HISTORY_MB = 512
TASKS, TREMS = examples()["tasks"], examples()["trems"]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def rerun(debugger: ptodbg.Debugger) -> float:
    debugger.restart()
    return seconds(debugger.run)


def process_seconds(*arguments: str) -> float:
    return process_cost(*arguments)[0]


def process_cost(*arguments: str) -> tuple[float, int]:
    """Seconds, and megabytes at the peak."""
    # With compiled bytecode, as an installed package has.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    quiet = subprocess.DEVNULL
    child = subprocess.Popen([sys.executable, *arguments], stdin=quiet, stdout=quiet, env=environment)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


def least(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Each one's least time. They take turns, so that a slow spell of the machine falls on all alike."""
    return [min(times) for times in zip(*([take() for take in measures] for _ in range(rounds)), strict=True)]


def row(work: str, measured: str, target: str) -> None:
    print(f"| {work} | {measured} | {target} |", flush=True)


def ratio(work: str, ours: float, baseline: float, most: float) -> None:
    row(work, f"{ours / baseline:.1f}× ({ours * 1e3:.1f} ms against {baseline * 1e3:.1f})", f"≤ {most}×")


def against_numpy(work: str, text: str, baseline: Callable[..., None], most: int, **args: object) -> None:
    debugger = ptodbg.loads(text, args=args)

    def in_numpy() -> float:
        return seconds(lambda: baseline(**args))

    # The second of two runs finds the processor's caches warm.
    _, ours, _, theirs = least(30, *[partial(rerun, debugger)] * 2, in_numpy, in_numpy)
    ratio(work, ours, theirs, most)
    assert debugger.findings == []
    got, expected = (np.asarray(array, np.float32).ravel() for array in (debugger["out"].array, args["out"]))
    np.testing.assert_allclose(got, expected, rtol=1e-2, atol=1e-3)


def start_up() -> None:
    def command(*arguments: str) -> Callable[[], float]:
        return partial(process_seconds, "-m", "ptodbg", *arguments)

    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{lines}.pto") for lines in (4, 5_000, 50_000)]
        for file in files:
            file.write_text(kernels.long_program(int(file.stem)))
        numpy, example, tiny, short, long = least(
            15,
            partial(process_seconds, "-c", "import numpy"),
            command("run", "--example", "trems"),
            *(command(str(file)) for file in files),
        )
    ratio("`ptodbg run` of the TREMS example, against `import numpy`", example, numpy, 1.8)
    ratio("Loading 5,000 lines, beyond start-up, against `import numpy`", short - tiny, numpy, 2)
    ratio("Loading 50,000 lines, against 5,000", long - tiny, short - tiny, 12)


def cpp() -> None:
    operator, example = least(
        10, *(partial(process_seconds, "-m", "ptodbg", str(file)) for file in (kernels.OPERATOR, TREMS))
    )
    row("Opening 100 lines of C++, beyond a `.pto`", f"{operator - example:.2f} s", "≤ 0.5 s")


def throughput() -> None:
    uniform = np.random.default_rng(0).random
    x, weight = uniform((16, 8192)).astype(bfloat16), uniform((8192, 256)).astype(bfloat16)
    gain, vector = uniform((1, 8192), np.float32), uniform(16384, np.float32)
    work, text = "RMSNorm, 16×8192 bf16", kernels.rmsnorm_program()
    against_numpy(work, text, kernels.rmsnorm, 25, x=x, gain=gain, out=np.zeros_like(x))
    work, text = "Matmul, 16×8192 by 8192×256 bf16", kernels.matmul_program(256)
    against_numpy(work, text, kernels.matmul, 5, a=x, b=weight, out=np.zeros((16, 256), np.float32))
    for work, text in (
        ("64-lane load, add, store", kernels.LANES),
        ("The same in C++", kernels.LANES_IN_CPP),
    ):
        against_numpy(work, text, kernels.lanes, 15, x=vector, out=np.zeros_like(vector), rounds=8)


def launches() -> None:
    def on_rows(count: int) -> ptodbg.Debugger:
        x = np.ones((count, 16), np.float32)
        return ptodbg.load(TASKS, args={"x": x, "gain": 2.0, "out": np.zeros_like(x)})

    many, few = on_rows(8 * 1000), on_rows(8 * 100)
    ratio("1,000 launches, against 100", *least(3, partial(rerun, many), partial(rerun, few)), 12)
    assert many.findings == []
    assert (many["out"].array == 3).all()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(shutil.copytree(TASKS, Path(scratch, str(count)))) for count in (100, 10)]
        for folder in folders:
            (folder / "orchestration/residual.cpp").write_text(kernels.chain_of_tasks(int(folder.name)))
        times = least(3, *(partial(seconds, partial(ptodbg.load, folder)) for folder in folders))
    ratio("Opening an orchestration that writes out 100 launches, against 10", *times, 12)


def history() -> None:
    short, long = (ptodbg.loads(kernels.LANES, args={"rounds": rounds}) for rounds in (98, 980))
    ratio("A million steps, against 100,000", *least(3, partial(rerun, long), partial(rerun, short)), 12)
    times = []
    for position in random.Random(0).sample(range(1, long.position), 100):
        long.goto(position)
        times.append(seconds(long.back) * 1e3)
    row(
        "One step back, at 100 places in a million",
        f"median {median(times):.1f} ms, most {max(times):.1f}",
        "≤ 5 ms",
    )


def blocks() -> None:
    def on(*counts: int, program: Sequence[str]) -> list[float]:
        command = ("-m", "ptodbg", "run", *program, "--blocks")
        return least(3, *(partial(process_seconds, *command, str(count)) for count in counts))

    ratio("64 MB of rows on 512 blocks, against 48", *on(512, 48, program=["-c", kernels.DOUBLING]), 2)
    ratio("`--example grid` on 4,096 blocks, against 410", *on(4096, 410, program=["--example", "grid"]), 12)
    peak = process_cost("-m", "ptodbg", "run", "--example", "grid", "--blocks", "4096")[1]
    row("Its memory on 4,096 blocks", f"{peak} MB in all", f"≤ {HISTORY_MB} MB of history")


def threads() -> None:
    many, few = (ptodbg.loads(kernels.THREADS, threads=(count,)) for count in (1024, 32))
    ratio(
        "A SIMT kernel on 1,024 threads, against 32", *least(10, partial(rerun, many), partial(rerun, few)), 3
    )
    assert many.findings == []


def why() -> None:
    size, commands = 4096, ("-x", "continue", "-x", "why %out[1000, 1000]")
    time, peak = process_cost("-m", "ptodbg", "-c", kernels.square_matmul_program(size), *commands)
    data = size * size * (2 + 2 + 4) >> 20
    row(
        "Running a 4096³ matmul, and `why` of one element",
        f"{time:.0f} s; {peak - data} MB beside its {data} MB of matrices",
        f"≤ {HISTORY_MB} MB of history",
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
    # A child's peak of memory counts its parent's, so those parts come while this process is small.
    for part in (start_up, cpp, blocks, why, memory, throughput, threads, launches, history):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
