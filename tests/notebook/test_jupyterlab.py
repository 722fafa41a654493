"""Widgets in JupyterLab itself: run all at once, saved, and opened again with no kernel."""

import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.request

import nbformat
import pytest
from browsing import click, go_to, numbers_on
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect
from support import example

AFTER_TREMS = 14
"""Thirteen instructions of the example come before its trems."""


@pytest.fixture
def lab(tmp_path):
    """Gives the address of a notebook in the folder."""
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
    folders = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "RUNTIME", "DATA")}
    folders["JUPYTERLAB_WORKSPACES_DIR"] = str(tmp_path / "workspaces")
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders) as server:
        try:
            wait_for(f"http://127.0.0.1:{port}/api")
            yield lambda name: f"http://127.0.0.1:{port}/lab/tree/{name}?reset&token={token}"
        finally:
            server.kill()  # Asked politely, it may wait for ever for a kernel that is just starting.


def wait_for(url):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        try:
            return opener.open(url).close()
        except OSError:
            time.sleep(0.2)
    pytest.fail("JupyterLab did not start")


def test_a_widget_works_and_its_notebook_keeps_the_picture_of_where_it_stood(page, lab, tmp_path):
    cells = [new_code_cell(f"import ptodbg\ndbg = ptodbg.load({str(example('trems'))!r})\ndbg")]
    cells.append(new_code_cell("for _ in range(3):\n    dbg.step()"))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(new_notebook(cells=cells, metadata=kernel), tmp_path / "first.ipynb")
    page.goto(lab("first.ipynb"))
    expect(page.get_by_text("| Idle")).to_be_visible(timeout=120_000)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    expect(page.locator(".pd-status")).to_contain_text("step 3 of", timeout=60_000)
    picture = page.locator(".jp-OutputArea img")
    expect(picture).to_be_hidden()

    go_to(page, AFTER_TREMS)
    result = page.locator(".pd-result")
    assert click(result, numbers_on(result.locator("canvas"))[0]) == "%dst[0, 0] = 2"
    expect(page.locator(".pd-why")).to_contain_text("-7 mod 3")
    expect(picture).to_have_attribute("alt", f"ptodbg debugger at step {AFTER_TREMS}")
    with page.expect_response(lambda response: response.request.method == "PUT" and "first" in response.url):
        page.keyboard.press("Control+s")

    # One copy has the signature that saving gave it. The other is as if it came from someone else.
    saved = (tmp_path / "first.ipynb").read_text()
    for name, text in (("trusted", saved), ("untrusted", saved.replace("range(3)", "range(4)"))):
        (tmp_path / f"{name}.ipynb").write_text(text)
        page.get_by_role("button", name="Refresh the file browser").click()
        page.locator(".jp-DirListing-item").get_by_text(f"{name}.ipynb", exact=True).dblclick()
        notebook = page.get_by_role("tabpanel", name=f"{name}.ipynb", exact=True)
        expect(notebook.get_by_alt_text(f"ptodbg debugger at step {AFTER_TREMS}")).to_be_visible()
        assert (
            notebook.locator("img").evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 0
        )
        assert "widget" not in notebook.locator(".jp-OutputArea").first.inner_text()
