"""Shorthand for tests in a browser: of a page, or of a widget with no Jupyter around it."""

import base64
import json
from pathlib import Path

import ptodbg
from ptodbg.notebook import assets
from ptodbg.notebook.export import export_page

PROGRAMS = Path(__file__).parent / "notebook" / "programs"
_TRAITS = ("kind", "token", "run", "scene", "inquiry", "reply")

# Notes what each canvas writes, and where, so that a test can read the numbers that a user sees.
WATCH_CANVASES = """
const { fillText, scale } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.scale = function (...rest) {
  this.canvas.written = [];
  return scale.apply(this, rest);
};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
  this.canvas.written.push({ text: String(text), x, y, isLabel: this.textAlign === "right" || y < 12 });
  return fillText.call(this, text, x, y);
};
"""
_HOST = """async ([script, first]) => {
  const buffer = (text) => new DataView(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
  const parse = (text) => JSON.parse(text, (_, v) => (v?.base64 == null ? v : buffer(v.base64)));
  const state = parse(first), listeners = {};
  window.receive = (text) => {
    const changes = parse(text);
    Object.assign(state, changes);
    for (const name in changes) listeners[`change:${name}`]?.();
  };
  const model = {
    get: (name) => state[name],
    on: (event, listener) => (listeners[event] = listener),
    async send(request) {
      window.receive(await window.toKernel(request));
    },
  };
  const module = await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  module.default.render({ model, el: document.body });
}"""


def load(name, **options):
    return ptodbg.load(PROGRAMS / name, **options)


def open_widget(page, widget, folder):
    """Stands in for Jupyter, which only carries traits one way and requests the other."""
    sent = {}

    def changes():
        new = {name: getattr(widget, name) for name in _TRAITS if sent.get(name) is not getattr(widget, name)}
        sent.update(new)
        return json.dumps(new, default=lambda data: {"base64": base64.b64encode(data).decode()})

    def to_kernel(request):
        widget._on_request(widget, request, [])
        return changes()

    host = folder / "widget.html"
    host.write_text(f"<!doctype html><meta charset=utf-8><style>{assets.read('style.css')}</style><body>")
    page.goto(host.as_uri())
    page.expose_function("toKernel", to_kernel)
    page.evaluate(_HOST, [assets.script("widget.js"), changes()])


def open_page(page, debugger, folder, **options):
    (file := folder / "run.html").write_text(export_page(debugger._stepper, **options).html)
    page.goto(file.as_uri())
    page.wait_for_selector(".pd-root")


def settle(page):
    """Until the kernel has answered, or the page has unpacked, and the answer is drawn."""
    page.evaluate("""async () => {
      do await new Promise(requestAnimationFrame);
      while (document.querySelector(".pd-root").ariaBusy === "true");
      await new Promise(requestAnimationFrame);
    }""")


def go_to(page, position):
    page.get_by_label("Step", exact=True).fill(str(position))
    settle(page)


def select(page, text):
    page.locator(".pd-ask").fill(text)
    page.keyboard.press("Enter")
    settle(page)


def numbers_on(canvas):
    """Each that is drawn wholly in view, with its place on the canvas."""
    return canvas.evaluate("""(canvas) => {
      const rowLabels = canvas.written.filter((each) => each.isLabel && each.y > 12);
      const left = Math.max(20, ...rowLabels.map((each) => each.x)) + 8;
      return canvas.written.filter(({ isLabel, x, y }) =>
        !isLabel && x > left && y > 20 && x < canvas.clientWidth - 2 && y < canvas.clientHeight - 2);
    }""")


def _point_at(card, number):
    return card.evaluate(
        """(card, { x, y }) => {
          const canvas = card.querySelector("canvas");
          canvas.parentElement.parentElement.scrollIntoView({ block: "nearest" });
          const { left, top } = canvas.getBoundingClientRect();
          return [left + x, top + y];
        }""",
        number,
    )


def hover(card, number):
    """The lines of its hover text."""
    card.page.mouse.move(*_point_at(card, number))
    return card.locator(".pd-tip > *").all_inner_texts()


def click(card, number):
    """The first line of the tree that opens, without its account."""
    card.page.mouse.click(*_point_at(card, number))
    settle(card.page)
    return card.page.locator(".pd-cause").first.inner_text().strip().split("  ")[0]
