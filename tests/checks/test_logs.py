"""Both kinds of log, against comparing every pair of accesses byte by byte."""

import numpy as np
import pytest

from ptodbg.checks.clocks import Actor
from ptodbg.checks.logs import LogByPlace, LogByTime, Record
from ptodbg.machine.footprint import Footprint
from ptodbg.machine.memory import Buffer, Place
from ptodbg.machine.targets import Pipe
from ptodbg.numerics.elements import u8
from ptodbg.program.types import Space

BUFFER = Buffer.unwritten("b", Space.GM, 1 << 16)


def some_place(random):
    start, width, rows = (int(n) for n in random.integers(1, (8000, 12, 6)))
    pitch = int(random.choice([16, 100, 256]))
    return [
        lambda: Place(BUFFER, u8, start, [width]),
        lambda: Place(BUFFER, u8, start, [rows, width], [pitch, 1]),
        lambda: Place(BUFFER, u8, start, [width, rows], [1, pitch]),
        lambda: Place(BUFFER, u8, start + 2000, [rows, 2, width], [-pitch, 5, 1]),
        lambda: Place(BUFFER, u8, start, [rows * width]).where(np.arange(rows * width) % 3 == 0),
    ][random.integers(5)]()


def conflict(one, other):
    return (one, other) not in (("read", "read"), ("atomic", "atomic"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [LogByPlace, LogByTime])
def test_a_log_finds_every_actor_that_an_access_races_with(make, seed):
    random, log, earlier, races = np.random.default_rng(seed), make(), [], 0
    actors = [Actor(None, Pipe.V) for _ in range(4)]
    places = [some_place(random) for _ in range(250)]
    for tick in range(1, 700):
        place, actor = places[random.integers(len(places))], actors[random.integers(4)]
        kind, footprint = random.choice(["read", "write", "atomic"]), Footprint.of(place)
        ended = {each: int(random.integers(tick)) for each in actors}
        touched = set(place.byte_offsets().tolist())
        expected = {
            (by, how)
            for by, how, when, its in earlier
            if conflict(kind, how) and when > ended[by] and touched & its
        }
        found = log.unordered(kind, footprint, None, lambda other, _, ended=ended: ended[other])
        assert {(r.actor, r.kind) for r in found if footprint.shared(r.footprint)} == expected
        races += len(expected)
        log.add(Record(actor, kind, tick, tick, footprint, object(), "", None))
        earlier.append((actor, kind, tick, touched))
    assert races > 100


@pytest.mark.parametrize("make", [LogByPlace, LogByTime])
def test_repeating_an_access_does_not_grow_a_log(make):
    log, actor = make(), Actor(None, Pipe.V)
    for tick in range(5000):
        log.add(Record(actor, "write", tick, tick, Footprint(tick % 4 * 8, tick % 4 * 8 + 8), None, "", None))
    assert log.count < 300


def test_columns_of_other_cores_are_not_looked_at():
    log = LogByPlace()
    strips = [Footprint.of(Place(BUFFER, u8, 4 * n, [8, 4], [4096, 1])) for n in range(1024)]
    for strip in strips:
        log.add(Record(Actor(None, Pipe.V), "write", 1, 1, strip, None, "", None))
    assert len(list(log.unordered("write", strips[500], None, lambda *_: 0))) < 25


@pytest.mark.parametrize("make", [LogByPlace, LogByTime])
def test_neighbouring_accesses_are_one_record_only_until_a_synchronisation(make):
    log, actor, instruction = make(), Actor(None, Pipe.V), object()
    log.add(Record(actor, "write", 1, 1, Footprint(0, 8), instruction, "", None))
    assert log.extend(actor, "write", instruction, 8, 16).footprint.key == (0, 16)
    actor.issuer.last_sync = 1
    assert log.extend(actor, "write", instruction, 16, 24) is None


def test_repeating_the_latest_write_does_not_excuse_an_earlier_one_that_differs():
    log, first, second = LogByPlace(), Actor(None, Pipe.V), Actor(None, Pipe.V)
    for actor, checksum in ((first, 1), (second, 2)):
        log.add(Record(actor, "write", 1, 1, Footprint(0, 8), None, "", checksum))
    for n in range(1, 40):
        log.add(Record(second, "write", 1, 1, Footprint(64 * n, 64 * n + 8), None, "", n))
    assert first in [record.actor for record in log.unordered("write", Footprint(0, 8), 2, lambda *_: 0)]
