"""Each function of `programs` that takes OUT is a case, and the comment above it lists what it puts."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ptodbg

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.cpp"))
ON_PTODBG = "#define OUT __gm__ int64_t* out\n#define put(...) (*out++ = (__VA_ARGS__))\n"
ON_THE_HOST = """
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <type_traits>
#define OUT
#define put(...) printf("%lld ", (long long)(int64_t)(__VA_ARGS__))
"""
UNTOUCHED = 123456789


def cases(program):
    found = re.findall(r"(?:// Puts (.*)\n)?void (\w+)\(OUT\)", program.read_text())
    return {name: [int(word) for word in numbers.split()] for numbers, name in found}


def compiled_results(program, folder):
    calls = "".join(f'{name}(); puts("");' for name in cases(program))
    source = f"{ON_THE_HOST}{program.read_text()}int main() {{ {calls} }}"
    command = ["g++", "-std=c++17", "-w", "-xc++", "-", "-o", folder / "cases"]
    subprocess.run(command, input=source, text=True, check=True)
    lines = subprocess.check_output([folder / "cases"], text=True).splitlines()
    return [[int(word) for word in line.split()] for line in lines]


@pytest.mark.parametrize(
    ("program", "name"), [pytest.param(each, name, id=name) for each in PROGRAMS for name in cases(each)]
)
def test_ptodbg_gives_the_listed_values(program, name):
    memory = np.full(32, UNTOUCHED, np.int64)
    debugger = ptodbg.loads(ON_PTODBG + program.read_text(), entry=name, args={"out": memory})
    debugger.step(2000)
    assert [finding.message for finding in debugger.findings] == []
    assert [n for n in debugger[0].array.tolist() if n != UNTOUCHED] == cases(program)[name]


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_a_compiler_gives_the_listed_values(program, tmp_path):
    assert compiled_results(program, tmp_path) == list(cases(program).values())
