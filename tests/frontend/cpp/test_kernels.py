"""What whole kernels rely on, beyond the language and the library's calls."""

import numpy as np
import pytest
from support import run

from ptodbg.launch.sources import check
from ptodbg.program.source import Source

OUT = np.zeros(2, np.int32)


@pytest.mark.parametrize("kind", ["VEC", "CUBE"])
def test_a_file_that_is_all_for_one_kind_of_core(kind):
    text = f"""#if defined(__DAV_C220_{kind}__)
    __global__ AICORE void k(__gm__ int* out) {{ out[0] = min(3, 4u); out[1] = max(-1L, 2); }}
    #endif"""
    assert run(text, "a2a3", out=OUT)["out"].array.tolist() == [3, 2]


@pytest.mark.parametrize(("given", "expected"), [(0, -1), ("zeros", 0), (7, 7)])
def test_a_pointer_given_as_0_is_null_to_a_kernel_that_asks(given, expected):
    text = """__global__ AICORE void k(__gm__ int* out, __gm__ int* optional, __gm__ int* filled) {
        out[0] = optional == nullptr ? -1 : optional[1];
        out[1] = filled[1] + 5;
    }"""
    assert run(text, out=OUT, optional=given, filled=0)["out"].array.tolist() == [expected, 5]


def test_a_program_may_have_its_own_min_and_its_own_vadd():
    text = """template <typename T> T min(T a, T b) { return 9; }
    __global__ AICORE void vadd(__gm__ int* out) {
        constexpr int NORM = 4;
        out[0] = min(1, 2); out[1] = NORM;
    }"""
    assert run(text, out=OUT)["out"].array.tolist() == [9, 4]


def test_check_names_a_fault_once_however_often_it_is_inlined():
    text = "void f() { Lacking(); } __global__ AICORE void k() { f(); f(); }"
    assert [finding.kind for finding in check(Source("k.cpp", text))] == ["unsupported"]
