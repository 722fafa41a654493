// The notebook's entry: each kind of widget, on a backend that talks to the kernel.

import { Board } from "./board.js";
import { DebuggerView } from "./debugger.js";
import { h, show } from "./dom.js";
import { mount } from "./frame.js";
import { KernelBackend } from "./kernel.js";
import { memoryPanel } from "./memory.js";
import { pipesPanel } from "./pipes.js";

function viewOfKind(kind, root, backend) {
  if (kind === "debugger") return new DebuggerView(root, backend);
  const body = root.appendChild(h("div")), board = new Board(backend);
  const contents = {
    memory: (scene) => memoryPanel(scene.memory),
    pipes: (scene) => pipesPanel(backend.run, scene.position, (step) => backend.send("goto", step)),
    value: ({ cards, title }) => (cards.length === 2 ? board.pair(cards, title) : [title && h("p", {}, `${title}.`), board.cards(cards)]),
  };
  let drawn;
  const render = () => {
    if (drawn !== backend.scene) board.clear(), show(body, contents[kind]((drawn = backend.scene)));
    board.place(body);
  };
  return { render };
}

export default {
  render({ model, el }) {
    const backend = new KernelBackend(model), draw = mount(el, backend, (root) => viewOfKind(model.get("kind"), root, backend));
    // Its picture is the next output. Outside JupyterLab, where style.css cannot tell that, it goes by a token.
    el.append(h("style", {}, `.pd-still-${model.get("token")}:not(.jp-OutputArea *) { display: none; }`));
    // One message changes several of these, and is drawn once.
    let isDue = false;
    const update = () => {
      if (!isDue) queueMicrotask(() => ((isDue = false), backend.onReply(), draw()));
      isDue = true;
    };
    const events = ["change:scene", "change:inquiry", "change:reply"];
    for (const event of events) model.on(event, update);
    const themes = new MutationObserver(draw); // A canvas does not follow CSS by itself.
    themes.observe(document.body, { attributeFilter: ["data-jp-theme-light", "data-vscode-theme-kind"] });
    draw();
    return () => (themes.disconnect(), events.forEach((event) => model.off(event, update)));
  },
};
