"""In a browser, random cells of every kind of card agree with the Python API, and so does their `why`."""

import random
import re

import numpy as np
import pytest
from browsing import PROGRAMS, click, go_to, hover, numbers_on, open_page, open_widget, select, settle
from support import example

import ptodbg

KERNELS = {
    "tiles": (PROGRAMS / "tiles.pto", {}, ["%b_l1", "%product", "%positive", "%out"]),
    "registers": (PROGRAMS / "registers.pto", {}, ["%ub", "%small", "%above", "%in"]),
    "blocks": (PROGRAMS / "blocks.mlir", {"grid": (3,)}, ["%x", "%out"]),
    "tensors": (PROGRAMS / "tensors.asc", {"target": "a5"}, ["data", "sum"]),
    "pairs": (example("regtensor"), {"args": {"in": np.arange(100) * 0x123456789ABC}}, ["sum"]),
    "values": (example("where"), {}, ["%positive"]),
}
"""Each program, its options, and the names to look at in the Value tab."""


def data_steps(debugger, generator):
    """One step of each line that touches data, with the core that takes it."""
    by_line = {}
    while not debugger.finished:
        debugger.next_data()
        step = debugger._execution.device.last
        if step.accesses or step.results:
            by_line.setdefault(step.instruction.op.span.line, []).append((step.number, step.core.number))
    return sorted(generator.choice(steps) for steps in by_line.values())


def by_label(debugger, label):
    """The element that a hover text names, or None if the name is that of a temporary of C++."""
    if half := re.fullmatch(r"(\w+)\.reg\[(\d)\]\[(\d+)\]", label):
        return debugger[half[1]].array.view("u4")[2 * int(half[3]) + int(half[2])]
    return None if label.startswith("(") else debugger[label].array[()]


def by_address(debugger, facts, size):
    """The bytes at the address that a hover text gives."""
    execution = debugger._execution
    for name, offset in re.findall(r"^(\S+) \+ (0x\w+)$", "\n".join(facts), re.MULTILINE):
        values = [binding.value for binding in execution.bindings().values()]
        buffer = next(v.buffer for v in values if getattr(getattr(v, "buffer", None), "name", "") == name)
        return buffer.data[int(offset, 16) :][:size].tobytes()
    return None


def check_a_cell(card, debugger, generator, can_explain):
    """`debugger` is another run, standing at the card's moment. Says whether the card had a number."""
    canvas = card.locator("canvas")
    card.get_by_label("Zoom to the numbers").dispatch_event("click")
    scroll = "(view, [x, y]) => view.scrollTo(x * view.scrollWidth, y * view.scrollHeight)"
    for place in ([generator.random(), generator.random()], [0, 0]):
        card.locator(".pd-viewport").evaluate(scroll, place)
        settle(card.page)
        if numbers := numbers_on(canvas):
            break
    else:
        return False
    number = generator.choice(numbers)
    first, *facts = hover(card, number)
    label, text = first.split(" = ")
    assert float(number["text"]) == pytest.approx(float(text), rel=6e-3), first
    bits = next((bytes.fromhex(fact[7:])[::-1] for fact in facts if fact.startswith("bits 0x")), None)
    expected, stored = by_label(debugger, label), bits and by_address(debugger, facts, len(bits))
    assert expected is not None or stored, first
    assert stored in (None, bits), (first, facts)
    if expected is not None:
        assert expected.dtype.type(float(text) if "." in text or "e" in text else int(text)) == expected, (
            first
        )
        assert bits in (None, expected.tobytes()), first
    if can_explain:
        its_label, its_text = click(card, number).split(" = ")
        # The two languages may break a tie in the last digit differently.
        assert (its_label, float(its_text)) == (label, pytest.approx(float(text), rel=2e-3, abs=0))
    return True


@pytest.mark.parametrize("face", ["widget", "page"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_random_cells_agree_with_the_api(page, tmp_path, kernel, face):
    (path, options, names), generator = KERNELS[kernel], random.Random(f"{kernel} {face}")
    shown, reference = (ptodbg.load(path, **options) for _ in range(2))
    open_widget(page, shown.widget(), tmp_path) if face == "widget" else open_page(page, shown, tmp_path)
    checked, names = 0, list(names)
    steps = data_steps(reference, generator)
    for position, core in steps:
        go_to(page, position)
        cards = page.locator(".pd-card:has(canvas):not([data-role=side])").all()
        for card in cards:
            is_result = card.evaluate("(card) => card.matches('.pd-result, .pd-result ~ *')")
            # How far an argument reaches shows only once it has been read.
            is_input = card.get_attribute("data-name") in ("%in", "inGm")
            reference.goto(position if is_result or is_input else position - 1)
            reference.core = core
            checked += check_a_cell(card, reference, generator, face == "widget")
        reference.goto(position)
        written = page.locator(".pd-result").evaluate_all("(cards) => cards.map((card) => card.dataset.name)")
        for name in [name for name in names if name in written or position == steps[-1][0]]:
            if name in reference._execution.bindings():
                select(page, name)
                for card in page.locator(".pd-card:has(canvas)").all():
                    checked += check_a_cell(card, reference, generator, face == "widget")
                page.get_by_role("tab", name="Instruction").click()
                names.remove(name)
    assert checked > len(steps)


def test_a_cell_of_a_logical_vector_s_register_goes_by_its_logical_lane(page, tmp_path):
    debugger = ptodbg.load(example("vmi"), args={"in": np.arange(128, dtype="f2")})
    debugger.break_at("vabs")
    debugger.run()
    open_widget(page, debugger.widget(), tmp_path)
    card = page.locator(".pd-card", has_text="%wide, register 2 of 2")
    card.scroll_into_view_if_needed()
    settle(page)
    cell = numbers_on(card.locator("canvas").first)[2]
    assert (hover(card, cell)[0], click(card, cell)) == ("%wide[5] = 5", "%wide[5] = 5")
