// An exported page's entry: the same debugger, on a backend that plays a recording.

import { DebuggerView } from "./debugger.js";
import { mount } from "./frame.js";
import { RecordedBackend } from "./recording.js";
import { ChunkStore } from "./store.js";

const holder = document.getElementById("debugger");
const recording = await RecordedBackend.open(new ChunkStore(document.querySelectorAll('script[type="application/octet-stream"]')), Number(holder.dataset.head));
holder.replaceChildren();
recording.onChange = mount(holder, recording, (root) => new DebuggerView(root, recording));
matchMedia("(prefers-color-scheme: dark)").onchange = recording.onChange;
recording.onChange();
holder.firstChild.focus({ preventScroll: true });
