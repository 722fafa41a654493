// The notebook's entry: each kind of widget, on a backend that talks to the kernel.

import { DebuggerView } from "./debugger.js";
import { h, show } from "./dom.js";
import { litBy, memoryPanel, pipesPanel, whyPanel } from "./panels.js";
import { valueCard } from "./value.js";

// One request is under way at a time. Of the positions that a drag passes meanwhile, only the last is sent.
class KernelBackend {
  isLive = true;
  isBusy = false;
  queue = [];

  constructor(model) {
    this.model = model;
  }

  get run() {
    return this.model.get("run");
  }

  get scene() {
    return this.model.get("scene");
  }

  send(action, ...values) {
    if (this.queue.at(-1)?.action === action && (action === "goto" || this.queue.length > 8)) this.queue.pop();
    this.queue.push({ action, arguments: values });
    if (!this.isBusy) this.sendNext();
  }

  sendNext() {
    this.isBusy = this.queue.length > 0;
    this.answeredBefore = this.scene.requests;
    if (this.isBusy) this.model.send(this.queue.shift());
  }

  onScene() {
    if (this.scene.requests !== this.answeredBefore) this.sendNext();
  }
}

function renderer(kind, root, backend) {
  const goTo = (step) => backend.send("goto", step), views = new Map();
  const onPick = (name, index) => backend.send("why", name, index);
  if (kind === "memory") return () => show(root, memoryPanel(backend.scene.memory));
  if (kind === "pipes") return () => show(root, pipesPanel(backend.run.events, backend.scene.position, goTo));
  if (kind === "value") {
    return () => {
      const { selected, why, message } = backend.scene;
      show(root, h("div.cards", {}, valueCard(selected, { views, lit: litBy(why), onPick })), message && h("p.error", {}, message), why && whyPanel(why, goTo));
    };
  }
  const view = new DebuggerView(root, backend);
  return () => view.render();
}

export default {
  render({ model, el }) {
    const root = el.appendChild(h("div.root")), backend = new KernelBackend(model);
    const draw = renderer(model.get("kind"), root, backend);
    const update = () => (backend.onScene(), draw());
    model.on("change:scene", update);
    const themes = new MutationObserver(draw); // A canvas does not follow CSS by itself.
    themes.observe(document.body, { attributeFilter: ["data-jp-theme-light", "data-vscode-theme-kind"] });
    draw();
    return () => (themes.disconnect(), model.off("change:scene", update));
  },
};
