"""The graph of a build folder's tasks."""

from browsing import open_page, open_widget, settle
from playwright.sync_api import expect
from support import EXAMPLES

import ptodbg


def test_a_click_on_a_task_goes_to_its_start_and_to_its_file(page, tmp_path):
    debugger = ptodbg.load(EXAMPLES / "tasks")
    for opened in (open_page, lambda page, debugger, folder: open_widget(page, debugger.widget(), folder)):
        opened(page, debugger, tmp_path)
        page.get_by_role("tab", name="Tasks").click()
        expect(page.locator(".pd-task text")).to_have_text(["0 scale", "1 scale", "2 add_rows ×2"])
        expect(page.locator(".pd-wait-edge")).to_have_count(2)
        page.locator(".pd-task").last.click()
        settle(page)
        expect(page.locator(".pd-running text")).to_have_text("2 add_rows ×2")
        expect(page.locator(".pd-line.pd-current")).to_contain_text("%c0 = arith.constant")
    page.get_by_label("Core").select_option(index=2)
    settle(page)
    assert debugger.core == 4  # The host, the two tasks before, and block 0 come first.
