// The whole debugger. A backend gives `run` and `scene`, and takes requests: a kernel's, or a recording's.

import { h, mark, picker, show } from "./dom.js";
import { litBy, memoryPanel, pipesPanel, whyPanel } from "./panels.js";
import { valueCard } from "./value.js";

const MOVES = [
  ["reverse_run", "⇤ Reverse", "Back to the previous breakpoint or error", "r"],
  ["back_data", "⇠ Data", "Back to the previous op on data", "ArrowUp"],
  ["back", "← Back", "Undo one instruction", "ArrowLeft"],
  ["step", "Step →", "Execute one instruction", "ArrowRight"],
  ["next_data", "Data ⇢", "Run through the next op on data", "ArrowDown"],
  ["run", "Continue ⇥", "Run to a breakpoint, an error or the end", "c"],
];
const TABS = ["Instruction", "Value", "Memory", "Pipes"];
const PLAY_MILLISECONDS = 600;

export class DebuggerView {
  constructor(root, backend) {
    Object.assign(this, { backend, tab: TABS[0], views: new Map(), player: null });
    const send = (...request) => backend.send(...request);
    this.parts = {
      cores: h("span"), status: h("span.status", { role: "status" }), marks: h("div.marks"), source: h("div.source"),
      values: h("div.values"), findings: h("div.findings"), tabs: h("div.tabs"), panel: h("div.panel"), why: h("div"),
      slider: h("input", { type: "range", "aria-label": "Step", oninput: (event) => send("goto", Number(event.target.value)) }),
      play: h("button", { title: "Play, an op on data at a time (space)", onclick: () => this.togglePlay() }, "Play"),
    };
    const { cores, status, marks, source, values, findings, tabs, panel, why, slider, play } = this.parts;
    const buttons = MOVES.map(([action, text, title, key]) => h("button", { title: `${title} (${key})`, onclick: () => send(action) }, text));
    const ask = backend.isLive && h("input.ask", { placeholder: "an expression, such as %x[0, :4]", onchange: (event) => this.select(event.target.value) });
    root.append(
      h("div.toolbar", {}, buttons, play, cores, status),
      h("div.timeline", {}, slider, marks),
      h("div.columns", {}, source, h("div.side", {}, ask, values)),
      findings, tabs, panel, why,
    );
    Object.assign(root, { tabIndex: 0, onkeydown: (event) => this.onKey(event) });
    root.dataset.lmSuppressShortcuts = "true"; // Keeps JupyterLab from taking the keys.
    this.root = root;
  }

  onKey(event) {
    if (event.target.matches("input:not([type=range]), select") || event.ctrlKey || event.metaKey || event.altKey) return;
    const move = MOVES.find(([, , , key]) => key === event.key), { first, last } = this.backend.run;
    if (move) this.backend.send(move[0]);
    else if (event.key === "Home" || event.key === "End") this.backend.send("goto", event.key === "Home" ? first : last);
    else if (event.key === " ") this.togglePlay();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  togglePlay() {
    this.player = this.player ? clearInterval(this.player) : setInterval(() => this.playOn(), PLAY_MILLISECONDS);
    this.parts.play.textContent = this.player ? "Pause" : "Play";
  }

  playOn() {
    const { scene, run } = this.backend;
    if (!this.root.isConnected || scene.ending || (!this.backend.isLive && scene.position >= run.last)) this.togglePlay();
    else this.backend.send("next_data");
  }

  select(text) {
    this.tab = "Value";
    if (text.trim()) this.backend.send("select", text.trim());
  }

  render() {
    const { run, scene } = this.backend, { cores, status, slider, values, why } = this.parts;
    const hadFocus = this.root.contains(document.activeElement), goTo = (step) => this.backend.send("goto", step);
    if (run !== this.drawnRun) this.renderRun((this.drawnRun = run));
    if (!this.backend.isBusy) slider.value = scene.position;
    show(status, `step ${scene.position} of ${run.last}${run.isWhole ? "" : "+"}`, scene.ending && ` · ${scene.ending}`, scene.origin && ` · from ${scene.origin}`);
    const options = scene.cores.map((core) => [core.number, `${core.name}: ${core.state}`]);
    const chooser = picker("Core", options, scene.core, (number) => this.backend.send("core", Number(number)));
    chooser.disabled = !this.backend.isLive;
    show(cores, options.length > 1 && chooser);
    this.markSource(scene);
    show(values, scene.values.map((row) => h(`button.value.${row.name === scene.selected?.name ? "chosen" : ""}`, { title: row.type, onclick: () => this.select(row.name) },
      h("span.name", {}, row.name), row.text ? h("span.number", {}, `= ${row.text}`) : h("span.quiet", {}, row.type))));
    this.renderFindings(run, scene, goTo);
    this.renderPanel(run, scene, goTo);
    show(why, scene.message && h("p.error", {}, scene.message), scene.why && whyPanel(scene.why, goTo));
    if (hadFocus && !this.root.contains(document.activeElement)) this.root.focus({ preventScroll: true });
  }

  renderRun(run) {
    const { slider, marks, source } = this.parts;
    Object.assign(slider, { min: run.first, max: run.last });
    show(marks, run.findings.filter((finding) => finding.step > run.first).map((finding) => h(`button.${finding.severity}`, {
      title: `step ${finding.step}: ${finding.kind}`, onclick: () => this.backend.send("goto", finding.step),
      style: { left: `${(100 * (finding.step - run.first)) / (run.last - run.first)}%` },
    }, finding.severity === "error" ? "▲" : "△")));
    this.lines = run.lines.map((line) => [line, h("div.line", { "data-line": line.first },
      h("button.gutter", { title: "Set or clear a breakpoint", onclick: () => this.backend.send("toggle_breakpoint", line.first) }, String(line.label)),
      h("code", { title: `${line.file ?? ""} ${line.text.trim()}`.trim() }, line.pieces.map(([kind, text]) => (kind === "plain" ? text : h(`span.${kind}`, {}, text)))),
    )]);
    show(source, this.lines.map(([, element]) => element));
  }

  markSource(scene) {
    const { source } = this.parts;
    let inView = null;
    for (const [line, element] of this.lines) {
      const covers = (number) => number >= line.first && number <= line.last;
      mark(element, "current", covers(scene.line));
      mark(element, "previous", covers(scene.lastLine));
      mark(element, "breakpoint", scene.breakpoints.some(covers));
      if (covers(scene.line ?? scene.lastLine)) inView = element;
    }
    if (scene.position === this.scrolledFor && scene.core === this.scrolledOn) return;
    [this.scrolledFor, this.scrolledOn] = [scene.position, scene.core];
    requestAnimationFrame(() => {
      const offset = inView ? inView.offsetTop - source.scrollTop : 60;
      if (offset < 40 || offset > source.clientHeight - 60) source.scrollTop = inView.offsetTop - source.clientHeight / 2;
    });
  }

  renderFindings(run, scene, goTo) {
    show(this.parts.findings, run.findings.map((finding) => h(`button.finding.${finding.step > scene.position ? "future" : ""}`, { onclick: () => goTo(finding.step) },
      h(`b.${finding.severity}`, {}, `${finding.severity === "error" ? "▲" : "△"} ${finding.kind}`),
      h("span.quiet", {}, ` line ${finding.line}${finding.step ? `, step ${finding.step}` : ""} `),
      finding.message, finding.fix && finding.step <= scene.position && h("div.fix", {}, finding.fix),
    )));
  }

  renderPanel(run, scene, goTo) {
    const { tabs, panel } = this.parts, choose = (tab) => ((this.tab = tab), this.render());
    show(tabs, TABS.map((tab) => h(`button.${tab === this.tab ? "chosen" : ""}`, { onclick: () => choose(tab) }, tab)));
    const onPick = this.backend.isLive ? (name, index) => this.backend.send("why", name, index) : null;
    const card = (grid) => valueCard(grid, { views: this.views, lit: litBy(scene.why), onPick });
    const contents = {
      Instruction: () => (scene.step ? instruction(scene.step, card, onPick) : run.banner.map((line) => h("p.quiet", {}, line))),
      Value: () => (scene.selected ? h("div.cards", {}, card(scene.selected)) : h("p.quiet", {}, "Choose a name from the list.")),
      Memory: () => memoryPanel(scene.memory),
      Pipes: () => pipesPanel(run.events, scene.position, goTo),
    };
    // The panel keeps its height, so that the page does not jump while its canvases are redrawn.
    panel.style.minHeight = this.heightFor === this.tab ? `${panel.offsetHeight}px` : "";
    this.heightFor = this.tab;
    show(panel, contents[this.tab]());
  }
}

function instruction(step, card, canExplain) {
  const [small, large] = [false, true].map((hasData) => step.operands.filter((operand) => Boolean(operand.data) === hasData));
  return [
    h("div.formula", {}, h("b", {}, step.op), h("code", {}, step.formula), canExplain && large.length > 0 && h("span.quiet", {}, "Click a cell to see why.")),
    step.notes.map((note) => h("div.note", {}, note)),
    h("div.cards", {}, small.map(card)),
    h("div.cards", {}, large.map(card)),
  ];
}
