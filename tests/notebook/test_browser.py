"""The debugger's widget in real Chromium: in JupyterLab, and as an exported page."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright
from support import example

from ptodbg.cli.main import main

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(
    not (CHROMIUM or os.environ.get("PTODBG_REQUIRE_BROWSER")), reason="there is no `chromium` on the PATH"
)
AFTER_TREMS = 14
"""Thirteen instructions of the example come before its trems."""


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 1300, "height": 1100})
        expect.set_options(timeout=15_000)
        yield page
        browser.close()


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook that shows the TREMS example."""
    cell = nbformat.v4.new_code_cell(f"import ptodbg\nptodbg.load({str(example('trems'))!r})")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "trems.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, token = probe.getsockname()[1], secrets.token_hex()
    command = [
        *(
            sys.executable,
            "-m",
            "jupyterlab",
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            f"--port={port}",
        ),
        *(
            f"--IdentityProvider.token={token}",
            "--LabApp.news_url=None",
            "--LabApp.extension_manager=readonly",
        ),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    folders = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "RUNTIME")}
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders) as server:
        try:
            wait_for(f"http://127.0.0.1:{port}/api")
            yield f"http://127.0.0.1:{port}/lab/tree/trems.ipynb?token={token}"
        finally:
            server.terminate()


def wait_for(url):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(300):
        try:
            return opener.open(url).close()
        except OSError:
            time.sleep(0.2)
    pytest.fail("JupyterLab did not start")


def step_scrub_and_hover(page):
    status, slider = (
        page.get_by_role("status").filter(has_text="step "),
        page.get_by_label("Step", exact=True),
    )
    expect(status).to_contain_text("step 0 of")
    page.get_by_role("button", name="Step →").click()
    expect(status).to_contain_text("step 1 of")
    page.keyboard.press("ArrowRight")
    expect(status).to_contain_text("step 2 of")
    page.get_by_role("button", name="← Back").click()
    expect(status).to_contain_text("step 1 of")

    slider.fill(str(AFTER_TREMS))
    expect(page.locator(".pd-formula")).to_contain_text("pto.trems")
    expect(page.locator(".pd-line.pd-current")).to_contain_text("pto.tstore")
    result = page.locator(".pd-card[data-name='%dst']")
    expect(result).to_contain_text("valid 1×12")
    first_cell = {"x": 45, "y": 28}
    result.locator("canvas").hover(position=first_cell)
    # -7 mod 3 is 2, which is 0x40000000 as an f32.
    expect(result.locator(".pd-tip")).to_contain_text("%dst[0, 0] = 2")
    expect(result.locator(".pd-tip")).to_contain_text("40000000")
    return lambda: result.locator("canvas").click(position=first_cell)


def test_the_widget_in_jupyterlab(page, lab):
    page.goto(lab)
    expect(page.get_by_text("| Idle")).to_be_visible(timeout=90_000)
    page.locator(".jp-Cell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    click_first_cell = step_scrub_and_hover(page)
    click_first_cell()
    expect(page.locator(".jp-OutputArea")).to_contain_text("-7 mod 3")


def test_an_exported_page_needs_no_python_and_no_network(page, tmp_path):
    assert main(["export", str(example("trems")), "-o", str(tmp_path / "run.html")]) == 0
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := (tmp_path / "run.html").as_uri())
    step_scrub_and_hover(page)
    assert requests == [address]


def test_a_program_s_text_stays_text(page, tmp_path):
    markup = "</script><img src=x onerror=document.title='run'>"
    (tmp_path / "odd.pto").write_text(f"// {markup}\n{example('trems').read_text()}")
    assert main(["export", str(tmp_path / "odd.pto"), "-o", str(tmp_path / "odd.html")]) == 0
    page.goto((tmp_path / "odd.html").as_uri())
    expect(page.locator(".pd-source")).to_contain_text(markup)
    assert page.locator("img").count() == 0
