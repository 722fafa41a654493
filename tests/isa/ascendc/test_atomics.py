"""Atomic stores, scalar atomics and the data cache."""

import numpy as np
import pytest
from support import attempt, kinds, run

from tests.isa.ascendc.test_kernels import TENSORS, X, buffers, kernel

ALL = "PipeBarrier<PIPE_ALL>();"


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_stores_follow_the_atomic_mode(target):
    body = f"""{TENSORS} DataCopy(a, xGm, 64); {ALL}
    SetAtomicAdd<float>(); DataCopy(yGm, a, 8); SetAtomicMax<float>(); DataCopy(yGm[8], a, 8);
    SetAtomicMin<half>(); SetAtomicType<float>(); DataCopy(yGm[16], a, 8);
    SetAtomicNone(); DataCopy(yGm[24], a, 8); SetAtomicAdd<float>(); DisableDmaAtomic();"""
    y = run(kernel(body), target, x=X, y=np.full(64, 4, np.float32))["y"].array
    assert y[:32].tolist() == [*(X[:8] + 4), *np.maximum(X[:8], 4), *np.minimum(X[:8], 4), *X[:8]]


def test_the_dma_has_no_unsigned_atomics():
    assert kinds(attempt(kernel("SetAtomicAdd<uint32_t>();"), **buffers())) == ["constraint"]


def test_cores_share_a_cache_line_through_atomics_and_stores_past_the_cache():
    text = """using namespace AscendC;
    __global__ __aicore__ void kernel(__gm__ uint32_t* n) {
        uint32_t me = GetBlockIdx();
        WriteGmByPassDCache(n + 8 + me, AtomicAdd(n, 10));
        AtomicMax(n + 1, me + 5); AtomicMin(n + 2, me + 5);
        AtomicExch(n + 3, 1); AtomicCas(n + 4, 6, me + 20);
        GlobalTensor<uint32_t> g; g.SetGlobalBuffer(n);
        DataCacheCleanAndInvalid<uint32_t, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(g);
        DataSyncBarrier<MemDsbT::DDR>();
        WriteGmByPassDCache(n + 12 + me, ReadGmByPassDCache(n + 8 + me) + 1);
    }"""
    n = run(text, blocks=3, n=np.full(16, 6, np.uint32))["n"].array
    assert n.tolist() == [36, 7, 5, 1, 20, 6, 6, 6, 6, 16, 26, 6, 7, 17, 27, 6]
