import numpy as np
import pytest
from support import attempt, only_finding, run
from ub_kernels import ALIGN, B32, defined, kernel, ptr, vreg

P, V = ptr("i32"), vreg("i32")
NUMBERS = list(range(1, 201))


def start(name, offset):
    return f"%p = pto.addptr %{name}, {offset} : {P} -> {P}\n"


def test_a_stream_of_loads():
    body = f"""{start("src", 3)}
        %s0 = pto.vldas %p : {P} -> {ALIGN}
        %a, %s1, %q = pto.vldus %p, %s0, 10 : {P}, {ALIGN}, index -> {V}, {ALIGN}, {P}
        %b, %s2 = pto.vldus %q, %s1 : {P}, {ALIGN} -> {V}, {ALIGN}
        %c = pto.uvld %src[5] : {P} -> {V}"""
    debugger = run(kernel(body, src=P), src=NUMBERS)
    assert [defined(debugger[name]) for name in ("%a", "%b", "%c")] == [NUMBERS[n:][:64] for n in (3, 13, 5)]


def test_a_load_needs_a_stream_primed_for_its_address():
    body = f"""{start("src", 13)}
        %s0 = pto.vldas %src : {P} -> {ALIGN}
        %a, %s1 = pto.vldus %p, %s0 : {P}, {ALIGN} -> {V}, {ALIGN}"""
    debugger = attempt(kernel(body, src=P), src=NUMBERS)
    assert [finding.kind for finding in debugger.findings] == ["constraint"]
    assert defined(debugger["%a"]) == [None] * 3 + NUMBERS[16:77]


def two_stores(ending):
    body = f"""{start("dst", 1)}
        %s0 = pto.init_align : {ALIGN}
        %s1, %q = pto.vstus %s0, 3, %v, %p : {ALIGN}, i32, {V}, {P} -> {ALIGN}, {P}
        %s2 = pto.vstus %s1, 6, %v, %q : {ALIGN}, i32, {V}, {P} -> {ALIGN}
        {ending}"""
    return kernel(body, v=V, dst=P)


@pytest.mark.parametrize(("ending", "tail"), [("pto.vstas %s2, %q, 6", [5, 6]), ("", [0, 0])])
def test_the_last_part_of_a_block_arrives_only_with_a_flush(ending, tail):
    debugger = run(two_stores(ending), v=NUMBERS[:64], dst=[0] * 12)
    assert defined(debugger["%dst"]) == [0, 1, 2, 3, 1, 2, 3, 4, *tail, 0, 0]


def test_a_flush_must_be_where_the_stream_ended():
    assert "8 bytes to flush" in only_finding(two_stores("pto.vstas %s2, %q, 0")).message


@pytest.mark.parametrize("save", ['pto.sprsti "AR", %count[1]', 'pto.sprsts "AR", %count[4]'])
def test_squeezed_registers_are_appended_and_counted_in_ar(save):
    append = f"""%k{{1}} = pto.vsqz %v, %m : {V}, {B32} -> {V}
        %s{{1}} = pto.vstur %s{{0}}, %k{{1}}, %dst, "POST_UPDATE" : {ALIGN}, {V}, {P} -> {ALIGN}\n"""
    body = f'pto.sprclr "AR"\n%s0 = pto.init_align : {ALIGN}\n{append.format(0, 1)}{append.format(1, 2)}'
    text = kernel(f"pto.vecscope {{\n{body}pto.vstar %s2, %dst\n{save}\n}}", v=V, m=B32, dst=P, count=P)
    debugger = run(text, v=NUMBERS[:64], m=np.arange(64) % 15 == 0, dst=[0] * 11, count=[0, 0])
    assert defined(debugger["%dst"]) == [1, 16, 31, 46, 61] * 2 + [0]
    assert defined(debugger["%count"]) == [0, 40]


def test_vstur_takes_its_count_from_a_squeeze():
    body = f"""%s0 = pto.init_align : {ALIGN}
        %s1 = pto.vstur %s0, %v, %dst, "POST_UPDATE" : {ALIGN}, {V}, {P} -> {ALIGN}"""
    assert "%v is not its result" in only_finding(kernel(body, v=V, dst=P)).message


@pytest.mark.parametrize(
    ("start", "use", "direction"),
    [
        (f"vldas %p : {P} -> {ALIGN}", f"pto.vstar %s, %p : {ALIGN}, {P}", "stores"),
        (f"init_align : {ALIGN}", f"%a, %t = pto.vldus %p, %s : {P}, {ALIGN} -> {V}, {ALIGN}", "loads"),
    ],
)
def test_a_stream_goes_one_way(start, use, direction):
    assert f"a stream of {direction}" in only_finding(kernel(f"%s = pto.{start}\n{use}", p=P)).message
