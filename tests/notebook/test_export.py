"""What a page costs, and which steps it has."""

import numpy as np
from browsing import load

from ptodbg.notebook.export import export_page
from ptodbg.notebook.store import Store


def test_a_tile_shares_its_chunks_with_the_tensor_that_it_came_from():
    store, tensor = Store(), np.random.default_rng(0).random((64, 512), "f4")
    whole, part = store.keep_plane(tensor), store.keep_plane(tensor[16:48, 128:256])
    assert len(part["chunks"]) == 4 and set(part["chunks"]) <= set(whole["chunks"])


def test_a_page_is_not_much_larger_than_the_distinct_data_of_its_run():
    inputs, product = 2 * 128 * 128 * 2, 128 * 128 * 4
    # The output as it was at first, then the product and three values that are computed from it.
    distinct = inputs + 5 * product
    assert len(export_page(load("tiles.pto")._stepper).html) < distinct * 4 / 3 + 150_000


def test_a_long_run_is_cut_short_around_where_the_debugger_stands_and_says_so(monkeypatch):
    monkeypatch.setattr("ptodbg.notebook.export.MOST_STEPS", 20)
    debugger = load("registers.pto")
    assert "ends at step 20. `--range 20:`" in export_page(debugger._stepper).cut_short
    assert export_page(debugger._stepper, 5, 9).cut_short is None
    debugger.goto(70)
    assert "ends at step 80" in export_page(debugger._stepper).cut_short
    assert debugger.position == 70
