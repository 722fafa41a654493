import pytest
from kernels import complaint, function, syncs
from support import tile

POINTERS = f"%gm: !pto.ptr<f32>, %l1: !pto.ptr<f32, l1>, %tile: {tile('8x8xf32')}"


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("barrier <PIPE_ALL>", ["barrier ALL"]),
        ("barrier #pto.pipe<PIPE_V>", ["barrier V"]),
        ('pipe_barrier "PIPE_MTE3"', ["barrier MTE3"]),
        ("barrier_sync [#pto.sync_op_type<TMATMUL>]", ["barrier M"]),
        (f"tsync ins(%tile : {tile('8x8xf32')})", ["barrier ALL"]),
        ('mem_bar "VST_VLD"', ["fence V VST_VLD"]),
        ("mem_bar #pto.membar<SV_ALL>", ["fence V SV_ALL"]),
        ('dsb "DDR"', ["fence S DSB_DDR"]),
        ("fence.barrier_all #pto.fence_scope<gm>", ["barrier ALL", "fence ALL DSB_DDR"]),
        ('dcci %gm "ENTIRE_DATA_CACHE", "CACHELINE_OUT" : !pto.ptr<f32>', ["fence S DCCI"]),
        ("cmo.cacheinvalid all #pto.address_space<gm>", ["fence S DCCI"]),
        ("cmo.cacheinvalid %gm single_cache_line : !pto.ptr<f32>", ["fence S DCCI"]),
    ],
)
def test_what_each_leaves_for_the_race_check(op, expected):
    events = syncs(function(f"pto.{op}", POINTERS))
    assert [f"{event.action} {event.pipe} {event.detail}".strip() for _, event in events] == expected


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ('dcci %l1 "SINGLE_CACHE_LINE" : !pto.ptr<f32, l1>', "ptr is in GM or UB"),
        ("cmo.cacheinvalid all #pto.address_space<vec>", "the space is gm"),
        ('mem_bar "VST_NOTHING"', "does not take"),
    ],
)
def test_rules(op, expected):
    assert expected in complaint(function(f"pto.{op}", POINTERS))
