// An exported page's entry: the same debugger, on a backend that plays a recording.

import { DebuggerView } from "./debugger.js";
import { clamp, h } from "./dom.js";

class RecordedBackend {
  isLive = false;

  constructor({ run, scenes, grids }, onChange) {
    Object.assign(this, { run, scenes, grids, onChange, position: run.start, selected: null });
    this.breakpoints = new Set(scenes[0].breakpoints);
  }

  at(position) {
    return this.scenes[position - this.run.first];
  }

  get scene() {
    const scene = this.at(this.position), row = scene.values.find((value) => value.name === this.selected);
    const absent = this.selected && { name: this.selected, form: "handle", description: "is not among the values at this step" };
    const step = scene.step && { ...scene.step, operands: scene.step.operands.map((number) => this.grids[number]) };
    return { ...scene, step, selected: row ? this.grids[row.grid] : absent, breakpoints: [...this.breakpoints] };
  }

  seek(direction, isStop) {
    do this.position = clamp(this.position + direction, this.run.first, this.run.last);
    while (this.position > this.run.first && this.position < this.run.last && !isStop(this.at(this.position)));
  }

  send(action, value) {
    const isError = (scene) => this.run.findings.some((each) => each.severity === "error" && each.step === scene.position);
    const isBreak = (scene) => this.breakpoints.has(scene.line) || isError(scene), isData = (scene) => scene.touchesData;
    const actions = {
      goto: () => (this.position = clamp(value, this.run.first, this.run.last)),
      step: () => this.seek(1, () => true),
      back: () => this.seek(-1, () => true),
      next_data: () => this.seek(1, isData),
      back_data: () => this.seek(-1, isData),
      run: () => this.seek(1, isBreak),
      reverse_run: () => this.seek(-1, isBreak),
      select: () => (this.selected = value),
      toggle_breakpoint: () => this.breakpoints.delete(value) || this.breakpoints.add(value),
    };
    actions[action]();
    this.onChange();
  }
}

async function readRecording() {
  const bytes = Uint8Array.from(atob(document.getElementById("recording").textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const pageRoot = document.getElementById("debugger").appendChild(h("div.root"));
const pageView = new DebuggerView(pageRoot, new RecordedBackend(await readRecording(), () => pageView.render()));
matchMedia("(prefers-color-scheme: dark)").onchange = () => pageView.render();
pageView.render();
pageRoot.focus();
