import pytest
from support import attempt, only_finding, run
from ub_kernels import B32, defined, kernel, ptr, vreg

P, V = ptr("i32"), vreg("i32")
COPY = f"%v = pto.vlds %a[0] : {P} -> {V}\npto.vsts %v, %b[0], %m : {V}, {P}, {B32}"


def test_a_scope_waits_as_one_piece_while_the_other_pipes_go_on():
    body = f"""
        pto.wait_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]
        pto.vecscope {{ {COPY} }}
        pto.mte_gm_ub %gm, %a, 0, 256 nburst(1, 0, 0)
        pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID0"]"""
    text = kernel(body, gm=ptr("i32", "gm"), a=P, b=P, m=B32)
    debugger = run(text, gm=list(range(64)), a=[0] * 64, b=[0] * 64, m="ones")
    assert defined(debugger["%b"]) == list(range(64))


def strict(arguments):
    body = f"pto.strict_vecscope(%p, %q, %all) {{\n^bb0({arguments}):\n{COPY}\n}} : ({P}, {P}, {B32}) -> ()"
    return kernel(body, p=P, q=P, all=B32, m=B32)


def test_a_strict_scope_gets_its_operands():
    debugger = run(strict(f"%a: {P}, %b: {P}, %m: {B32}"), p=[5] * 64, q=[0] * 64, all="ones", m="zeros")
    assert defined(debugger["%q"]) == [5] * 64


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (f"%a: {P}, %b: {P}, %unused: {B32}", "%m is defined outside"),
        (f"%a: {P}, %b: {P}, %m: !pto.mask<b8>", "takes it as a b8 mask"),
        (f"%a: {P}, %b: {P}", "2 values must be passed"),
    ],
)
def test_a_strict_scope_sees_only_what_it_is_given(arguments, words):
    assert words in attempt(strict(arguments)).findings[0].message


def test_a_barrier_may_not_stand_in_a_scope():
    finding = only_finding(kernel("pto.vecscope {\npto.barrier #pto.pipe<PIPE_ALL>\n}"))
    assert (finding.kind, finding.op) == ("constraint", "pto.barrier")
