import numpy as np
import pytest
from support import attempt, only_finding, run
from ub_kernels import BYTES, defined, kernel, ptr, vreg

P, V = ptr("ui8"), vreg("ui8")
SOURCE = BYTES[32:]
U2, U4 = SOURCE.view("u2"), SOURCE.view("u4")


def vlds(offset=32, dist="NORM", base=P):
    return kernel(f'%v = pto.vlds %src[{offset}] {{dist = "{dist}"}} : {base} -> {V}', src=base)


@pytest.mark.parametrize(
    ("dist", "expected"),
    {
        "NORM": SOURCE[:256],
        "BRC_B8": np.full(256, SOURCE[0]),
        "BRC_B16": np.full(128, U2[0]),
        "BRC_B32": np.full(64, U4[0]),
        "BRC_BLK": SOURCE[np.arange(256) % 32],
        "US_B8": SOURCE[np.arange(256) // 2],
        "US_B16": U2[np.arange(128) // 2],
        "DS_B8": SOURCE[2 * np.arange(256)],
        "DS_B16": U2[2 * np.arange(128)],
        "UNPK_B8": SOURCE[:128].astype("u2"),
        "UNPK_B16": U2[:64].astype("u4"),
        "UNPK_B32": U4[:32].astype("u8"),
        "UNPK4": SOURCE[:64].astype("u4"),
        "E2B_B16": U2[np.arange(128) // 16],
        "E2B_B32": U4[np.arange(64) // 8],
    }.items(),
)
def test_distributions(dist, expected):
    assert defined(run(vlds(dist=dist), src=BYTES)["%v"]) == expected.view("u1").tolist()


@pytest.mark.parametrize(
    ("dist", "size"), [("DINTLV_B8", 1), ("DINTLV_B16", 2), ("DINTLV_B32", 4), ("BDINTLV", 32)]
)
def test_a_pair_takes_turns(dist, size):
    text = kernel(f'%low, %high = pto.vldsx2 %src[32], "{dist}" : {P}, index -> {V}, {V}', src=P)
    debugger, is_even = run(text, src=BYTES), np.arange(512) // size % 2 == 0
    assert defined(debugger["%low"]) == SOURCE[:512][is_even].tolist()
    assert defined(debugger["%high"]) == SOURCE[:512][~is_even].tolist()


def test_post_update_loads_first_and_then_advances():
    p, v = ptr("ui32"), vreg("ui32")
    body = f"%a, %next = pto.vlds %src[8] : {p} -> {v}, {p}\n%b = pto.vlds %next[0] : {p} -> {v}"
    debugger = run(kernel(body, src=p), src=list(range(100)))
    assert (defined(debugger["%a"]), defined(debugger["%b"])) == (list(range(64)), list(range(8, 72)))


def test_a_memref_serves_as_a_pointer():
    text = vlds(base="memref<1024xui8, #pto.address_space<vec>>")
    assert defined(run(text, src=BYTES)["%v"]) == SOURCE[:256].tolist()


def test_lanes_past_the_end_of_an_input_are_undefined():
    assert defined(run(vlds(0), src=[1, 2])["%v"]) == [1, 2, *[None] * 254]


@pytest.mark.parametrize(("dist", "good", "bad"), [("NORM", 32, 16), ("BRC_B32", 4, 2), ("E2B_B16", 16, 8)])
def test_alignment_depends_on_the_distribution(dist, good, bad):
    run(vlds(good, dist))
    assert only_finding(vlds(bad, dist)).kind == "misaligned"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (vlds(base=ptr("ui8", "gm")), "constraint"),
        (vlds(dist="SPLT4CHN"), "unsupported"),
        (kernel(f"%v, %next = pto.vlds %src[0] : {P} -> {V}, {ptr('f32')}", src=P), "constraint"),
    ],
)
def test_what_is_refused(text, kind):
    assert attempt(text).findings[0].kind == kind


def test_the_form_of_the_manual_runs_as_a_snippet():
    text = """%a = pto.vlds %ub[%offset] {dist = "NORM"} : !pto.ptr<T, ub> -> !pto.vreg<NxT>
              %b = pto.vlds %ub[%c8] : !pto.ptr<T, ub> -> !pto.vreg<NxT>
              pto.vsts %b, %out[%offset], %mask : !pto.vreg<NxT>, !pto.ptr<T, ub>, !pto.mask<G>"""
    debugger = run(text, ub=list(range(72)), out=[0] * 64, mask="ones")
    assert (defined(debugger["%a"]), defined(debugger["%out"])) == (list(range(64)), list(range(8, 72)))
