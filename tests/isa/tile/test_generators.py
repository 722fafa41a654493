import pytest
from support import attempt, dps, only_finding, run, tile, valid_part

WORDS = dict.fromkeys(["k0", "k1", "c0", "c1", "c2", "c3"], "i32")


@pytest.mark.parametrize(("descending", "expected"), [("false", [5, 6, 7]), ("true", [5, 4, 3])])
def test_a_sequence(descending, expected):
    text = dps(
        "tci", {"start": "i32"}, {"dst": tile("1x8xi32", "valid=1x3")}, f"{{descending = {descending}}}"
    )
    assert valid_part(run(text, start=5)["%dst"]).tolist() == [expected]


def test_with_tmp_a2a3_descends_from_minus_start():
    ins, dst = {"start": "i32", "tmp": tile("1x192xf32")}, tile("1x8xi32", "valid=1x3")
    debugger = attempt(dps("tci", ins, {"dst": dst}, "{descending = true}"), "a2a3", start=5)
    assert valid_part(debugger["%dst"]).tolist() == [[-5, -6, -7]]
    assert [finding.kind for finding in debugger.findings] == ["target-dependent"]


@pytest.mark.parametrize(
    ("upper", "diagonal", "expected"),
    [(0, 0, [[1, 0, 0], [1, 1, 0]]), (0, -1, [[0, 0, 0], [1, 0, 0]]), (1, 1, [[0, 1, 1], [0, 0, 1]])],
)
def test_a_triangle(upper, diagonal, expected):
    text = dps(
        "ttri", {"k": "i32"}, {"dst": tile("2x16xf16", "valid=2x3")}, f"{{upperOrLower = {upper} : i32}}"
    )
    assert valid_part(run(text, k=diagonal)["%dst"]).tolist() == expected


# Random123's known answers for Philox-4x32-10.
ZEROS, ONES = (
    [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8],
    [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD],
)


@pytest.mark.parametrize(("word", "expected"), [(0, ZEROS), (-1, ONES)])
def test_random_words_are_philox(word, expected):
    result = run(dps("trandom", WORDS, {"dst": tile("1x8xui32")}), **dict.fromkeys(WORDS, word))["%dst"]
    assert valid_part(result)[0, :4].tolist() == expected


def test_the_counter_carries_through_all_128_bits():
    seed = dict.fromkeys(WORDS, -1) | {"k0": 0, "k1": 0, "c0": -64}
    result = run(dps("trandom", WORDS, {"dst": tile("2x256xui32")}), **seed)["%dst"]
    assert valid_part(result)[1, :4].tolist() == ZEROS


def test_only_a5_has_random_words():
    assert "--target a5" in only_finding(dps("trandom", WORDS, {"dst": tile("1x8xui32")}), "a2a3").fix


def test_the_key_and_counter_may_be_tiles():
    text = dps("trandom", dict.fromkeys(["key", "counter"], tile("1x8xui32")), {"dst": tile("1x8xui32")})
    assert valid_part(run(text, key="zeros", counter="zeros")["%dst"])[0, :4].tolist() == ZEROS
