// The controls that move through the run: buttons, keys, the slider and Play.

import { h, picker, show } from "./dom.js";
import { findingSign } from "./source.js";

const MOVES = [
  ["reverse_run", "⇤ Reverse", "Back to the previous breakpoint or error", "r"],
  ["back_data", "⇠ Data", "Back to the previous op on data", "ArrowUp"],
  ["back", "← Back", "Undo one instruction", "ArrowLeft"],
  ["step", "Step →", "Execute one instruction", "ArrowRight"],
  ["next_data", "Data ⇢", "Run through the next op on data", "ArrowDown"],
  ["run", "Continue ⇥", "Run to a breakpoint, an error or the end", "c"],
];
const PLAY_MILLISECONDS = 600;

export class Transport {
  constructor(backend) {
    const send = (...request) => backend.send(...request);
    Object.assign(this, { backend, cores: h("span"), status: h("span.status", { role: "status" }), marks: h("div.marks") });
    this.slider = h("input", { type: "range", "aria-label": "Step", oninput: (event) => send("goto", Number(event.target.value)) });
    this.play = h("button", { title: "Play, an op on data at a time (space)", onclick: () => this.togglePlay() }, "Play");
    const buttons = MOVES.map(([action, text, title, key]) => h("button", { title: `${title} (${key})`, onclick: () => send(action) }, text));
    this.element = h("div", {}, h("div.toolbar", {}, buttons, this.play, this.cores, this.status), h("div.timeline", {}, this.slider, this.marks));
  }

  // Says whether the key was one of its own.
  onKey({ key, target }) {
    const move = MOVES.find((each) => each[3] === key), { backend } = this;
    if (move) backend.send(move[0]);
    else if (key === "Home" || key === "End") backend.send("goto", key === "Home" ? backend.run.first : backend.run.last);
    else if (key === " " && !target.matches("button, summary")) this.togglePlay();
    else return false;
    return true;
  }

  togglePlay() {
    this.player = this.player ? clearInterval(this.player) : setInterval(() => this.playOn(), PLAY_MILLISECONDS);
    this.play.textContent = this.player ? "Pause" : "Play";
    if (this.player) this.backend.send("next_data");
  }

  playOn() {
    const { backend } = this, { scene, run, reply } = backend;
    if (backend.isBusy) return;
    if (!this.element.isConnected || reply.stop || reply.message || scene.ending || (!backend.isLive && scene.position >= run.last)) this.togglePlay();
    else backend.send("next_data");
  }

  setRun(run) {
    Object.assign(this.slider, { min: run.first, max: run.last });
    show(this.marks, run.findings.filter((finding) => finding.step > run.first).map((finding) => h(`button.${finding.severity}`, {
      title: `step ${finding.step}: ${finding.kind}`, tabindex: -1, onclick: () => this.backend.send("goto", finding.step),
      style: { left: `${(100 * (finding.step - run.first)) / (run.last - run.first)}%` },
    }, findingSign(finding))));
  }

  setScene(scene) {
    const { backend } = this, { run, reply } = backend;
    if (!backend.isBusy) this.slider.value = scene.position;
    const facts = [scene.ending, reply.stop, scene.origin && `from ${scene.origin}`];
    show(this.status, [`step ${scene.position} of ${run.last}${run.isWhole ? "" : "+"}`, ...facts].filter(Boolean).join(" · "));
    const chooser = picker("Core", scene.cores.map((text, n) => [scene.coreNumbers?.[n] ?? n, text]), scene.core, (number) => backend.send("core", Number(number)));
    chooser.disabled = !backend.isLive;
    show(this.cores, scene.cores.length > 1 && chooser);
  }
}
