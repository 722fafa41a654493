"""Fences within a vector scope, and the lanes of a load that nothing uses."""

import pytest
from support import attempt, kinds, line_of, run

KERNEL = """
!reg = !pto.vreg<64xf32>
!ub = !pto.ptr<f32, ub>
!mask = !pto.mask<b32>
func.func @k(%gm: !pto.ptr<f32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %count = arith.constant COUNT : i32
  %zero = arith.constant 0 : i64
  %once = arith.constant 1 : i64
  %bytes = arith.constant 128 : i64
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %ub = pto.castptr %zero : i64 -> !ub
  %next = pto.castptr %bytes : i64 -> !ub
  pto.set_flag["PIPE_S", "PIPE_V", "EVENT_ID0"]
  pto.wait_flag["PIPE_S", "PIPE_V", "EVENT_ID0"]
  BEFORE
  pto.vecscope {
    %mask, %rest = pto.plt_b32 %count : i32 -> !mask, i32
    %ones = pto.vbr %one : f32 -> !reg
    %twos = pto.vbr %two : f32 -> !reg
    BODY
  }
  AFTER
  return
}"""


def kernel(*body, count=64, before="", after=""):
    text = KERNEL.replace("BODY", "\n".join(body)).replace("COUNT", str(count))
    return text.replace("BEFORE", before).replace("AFTER", after)


def store(value, at="c0"):
    return f"pto.vsts %{value}, %ub[%{at}], %mask : !reg, !ub, !mask"


def load(name, at="c0"):
    return f"%{name} = pto.vlds %ub[%{at}] : !ub -> !reg"


def fence(kind):
    return f'pto.mem_bar "{kind}"'


def access(kind, value):
    return {
        "VST": store(value),
        "VLD": load(f"got_{value}"),
        "ST": "pto.store_scalar %one, %ub[%c0] : !ub, f32",
        "LD": "%scalar = pto.load_scalar %ub[%c0] : !ub -> f32",
    }[kind]


WHOLE = {
    **dict.fromkeys(("VST_VLD", "VLD_VST", "VST_VST"), "VV_ALL"),
    **dict.fromkeys(("VST_LD", "VLD_ST", "VST_ST"), "VS_ALL"),
    **dict.fromkeys(("ST_VLD", "ST_VST"), "SV_ALL"),
}


@pytest.mark.parametrize("needed", WHOLE)
def test_each_fence_orders_just_what_it_names(needed):
    first, second = map(access, needed.split("_"), ("ones", "twos"))
    for kind in (needed, WHOLE[needed]):
        run(kernel(first, fence(kind), second))
    others = [fence(kind) for kind in {*WHOLE, *WHOLE.values()} - {needed, WHOLE[needed]}]
    (race,) = attempt(kernel(first, *sorted(others), second)).findings
    assert race.kind == "race" and fence(needed) in race.fix


DOUBLE = "%sum = pto.vadd %x, %x, %mask : !reg, !reg, !mask -> !reg"


def test_a_store_follows_the_load_that_it_is_made_from_and_what_that_waited_for():
    run(kernel(store("ones"), fence("VST_VLD"), load("x"), DOUBLE, store("sum")))


def test_stores_from_one_register_keep_their_order():
    run(kernel(store("ones"), store("ones", "c32")))


COPY = "pto.mte_gm_ub %gm, %next, %zero, %bytes nburst(%once, %zero, %zero)"


@pytest.mark.parametrize("neighbour", [{"before": COPY}, {"after": COPY}])
@pytest.mark.parametrize(("count", "expected"), [(32, []), (33, [("race", "error")])])
def test_lanes_that_spill_into_a_neighbour_race_only_if_they_are_used(neighbour, count, expected):
    text = kernel(load("x"), DOUBLE, store("sum", "c128"), count=count, **neighbour)
    assert [(finding.kind, finding.severity) for finding in attempt(text).findings] == expected


@pytest.mark.parametrize(("count", "expected"), [(32, []), (40, ["race"])])
def test_so_do_lanes_that_spill_into_an_earlier_store(count, expected):
    assert (
        kinds(attempt(kernel(store("ones", "c32"), load("x"), store("x", "c128"), count=count))) == expected
    )


ROWS = """
using namespace AscendC;
__simd_vf__ inline void fill(__ubuf__ float* rows) {
    Reg::RegTensor<float> ones; Reg::Duplicate(ones, 1.0f);
    uint32_t left = COUNT;
    for (uint16_t i = 0; i < 2; ++i) {
        FIRST
        Reg::MaskReg lanes = Reg::UpdateMask<float>(left);
        Reg::StoreAlign(rows + i * 64, ones, lanes);
    }
}
__global__ __aicore__ void k(__gm__ float* memory) {
    GlobalTensor<float> global; global.SetGlobalBuffer(memory, 128);
    LocalTensor<float> local(TPosition::VECCALC, 0, 128);
    asc_vf_call<fill>((__ubuf__ float*)local.GetPhyAddr());
    SetFlag<HardEvent::V_MTE3>(0); WaitFlag<HardEvent::V_MTE3>(0);
    DataCopy(global, local, 128);
}"""


@pytest.mark.parametrize(
    ("count", "first", "at", "words"),
    [
        ("64", "", "MaskReg lanes", "left was down to 0"),
        (
            "128",
            "Reg::MaskReg extra = Reg::UpdateMask<float>(left);",
            "MaskReg lanes",
            "line 7 counts it down too",
        ),
        ("100", "", "DataCopy", "was masked off"),
    ],
)
def test_a_count_that_is_used_up_too_soon_is_named_as_the_cause(count, first, at, words):
    text = ROWS.replace("COUNT", count).replace("FIRST", first)
    (finding,) = attempt(text).findings
    assert (finding.kind, finding.line) == ("uninitialized", line_of(text, at)) and words in finding.message


@pytest.mark.parametrize(("rounds", "expected"), [(8, []), (9, ["race"])])
def test_a_loop_whose_loads_at_last_run_into_its_own_stores(rounds, expected):
    loop = f"""
    %end = arith.constant {64 * rounds} : index
    %c512 = arith.constant 512 : index
    scf.for %i = %c0 to %end step %c64 {{
      %j = arith.addi %i, %c512 : index
      {load("x", "i")}
      {store("x", "j")}
    }}"""
    assert kinds(attempt(kernel(loop))) == expected
