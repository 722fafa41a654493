from itertools import product

import numpy as np
import pytest
from kernels import complaint, function, handovers, on_vector, repeat, sections
from support import attempt, only_finding, run

WORKSPACE = "%w: !pto.ptr<i32>, %used: i32"


def syncall(core_type, mode="hard", operands=""):
    options = f"mode = #pto.sync_all_mode<{mode}>, core_type = #pto.sync_core_type<{core_type}>"
    return f"pto.syncall({operands}) {options}\n"


SOFT = syncall("aiv_only", "soft", "%w, %used : !pto.ptr<i32>, i32")


@pytest.mark.parametrize(
    ("core_type", "kinds"),
    [
        ("mix", ["cube", "vector 0", "vector 1"]),
        ("aiv_only", ["vector 0", "vector 1"]),
        ("aic_only", ["cube"]),
    ],
)
def test_every_core_of_the_type_waits_for_every_other(core_type, kinds):
    names = [f"block {block} {kind}" for block in (0, 1) for kind in kinds]
    heard = handovers(sections(syncall(core_type), syncall(core_type)), blocks=2)
    relayed = {(sender, last) for sender, middle in heard for relay, last in heard if relay == middle}
    assert relayed == set(product(names, names))


def test_a_meeting_costs_two_signals_a_core():
    assert len(handovers(function(repeat(3, syncall("aiv_only")), kind="vector"), blocks=20)) == 3 * 2 * 20


def test_a_core_that_misses_a_later_round_is_named():
    meeting = syncall("aiv_only")
    finding = only_finding(sections("", meeting + on_vector(1, meeting)))
    assert "syncall (round 2), from vector 0" in finding.message


def test_a_core_that_stays_away_is_named():
    finding = only_finding(sections(syncall("mix"), on_vector(0, syncall("mix"))))
    assert finding.kind == "deadlock"
    assert "barrier syncall, from vector 1 (0 arrival" in finding.message


def test_the_soft_mode_counts_arrivals_in_its_workspace():
    text = function(repeat(2, SOFT), WORKSPACE, kind="vector")
    assert run(text, blocks=3, w=np.zeros(16, np.int32), used=0)["w"].array.tolist() == [6] + [0] * 15


@pytest.mark.parametrize(("used", "kind"), [(3, "deadlock"), (1, "unsupported")])
def test_used_cores_must_be_those_that_arrive(used, kind):
    assert only_finding(function(SOFT, WORKSPACE, kind="vector"), blocks=2, used=used).kind == kind


@pytest.mark.parametrize(
    ("mode", "type", "expected"),
    [
        ("hard", "!pto.ptr<i32>", "only the soft mode has a gm_workspace"),
        ("soft", "!pto.ptr<f32>", "holds i32"),
        ("soft", "!pto.ptr<i32, ub>", "is in GM"),
        ("soft", "!pto.tensor_view<15xi32>", "at least 16"),
    ],
)
def test_rules(mode, type, expected):
    assert expected in complaint(function(syncall("mix", mode, f"%w : {type}"), f"%w: {type}"))


@pytest.mark.parametrize(("event", "expected"), [(13, ["unbalanced-sync"]), (10, [])])
def test_the_hard_mode_takes_semaphores_of_its_own(event, expected):
    cube, vector = f"pto.sync.set <PIPE_FIX>, {event}\n", f"pto.sync.wait <PIPE_V>, {event}\n"
    findings = attempt(sections(cube + syncall("mix"), syncall("mix") + vector), "a2a3").findings
    assert [finding.kind for finding in findings] == expected
