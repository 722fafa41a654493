// What is around every view: its keys, its focus, and the line that says that the kernel is at work or refused.

import { h, keepingFocus, show } from "./dom.js";

const PATIENCE_MILLISECONDS = 400;

// `makeView(root)` gives something with render(), and perhaps onKey(event). Returns the function that redraws it.
export function mount(parent, backend, makeView) {
  const root = parent.appendChild(h("div.root", { tabindex: 0 })), notice = root.appendChild(h("div.notice", { role: "alert" }));
  const view = makeView(root);
  // JupyterLab is kept from taking the keys, except while Ctrl is down, so that Ctrl-S still saves.
  const claimKeys = ({ ctrlKey, metaKey, target }) => root.toggleAttribute("data-lm-suppress-shortcuts", !(ctrlKey || metaKey) || target.matches("input"));
  for (const type of ["focusin", "keydown", "keyup"]) root.addEventListener(type, claimKeys);
  root.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") backend.isBusy ? backend.stop() : event.target.matches("input") ? root.focus() : backend.send("dismiss");
    else if (event.key === "Enter" || event.target.matches("input:not([type=range]), select")) return event.stopPropagation();
    else if (event.key === "h" && backend.isLive) backend.send("history");
    else if (!view.onKey?.(event)) return;
    event.preventDefault();
    event.stopPropagation();
  });
  let timer;
  backend.onStatus = () => {
    const { message, progress } = backend.reply;
    const working = () => show(notice, h("span", {}, progress ? `Working: ${progress}` : "Waiting for the kernel…"), h("button", { onclick: () => backend.stop() }, "Stop"));
    root.ariaBusy = String(backend.isBusy);
    clearTimeout(timer);
    if (backend.isBusy && progress) return working();
    show(notice, message && !backend.isBusy && h("span.error", {}, message));
    if (backend.isBusy && backend.isLive) timer = setTimeout(working, PATIENCE_MILLISECONDS);
  };
  return () => (keepingFocus(root, () => view.render()), backend.onStatus());
}
