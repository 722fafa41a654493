import os
import shutil

import pytest
from browsing import WATCH_CANVASES
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser():
    """Chromium, or with PTODBG_BROWSER=firefox, that. Firefox ESR 153 takes Playwright 1.58, and not 1.66."""
    name = os.environ.get("PTODBG_BROWSER", "chromium")
    if not (path := shutil.which(name)) and not os.environ.get("PTODBG_REQUIRE_BROWSER"):
        pytest.skip(f"there is no `{name}` on the PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        # With no graphics card, Chromium would spend most of the tests' time on emulating one.
        plain = ["--disable-gpu", "--disable-software-rasterizer"]
        options = {"channel": "moz-firefox"} if name == "firefox" else {"args": plain}
        browser = getattr(playwright, name).launch(executable_path=path, **options)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(viewport={"width": 900, "height": 900}), []
    page.add_init_script(WATCH_CANVASES)
    page.on("pageerror", lambda error: errors.append(error.stack))
    yield page
    page.close()
    assert errors == []
