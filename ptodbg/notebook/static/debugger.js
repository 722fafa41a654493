// The whole debugger. A backend gives `run`, `scene`, `inquiry` and `reply`, and takes requests: a kernel's, or a recording's.

import { Board } from "./board.js";
import { h, keepingFocus, show } from "./dom.js";
import { memoryPanel } from "./memory.js";
import { NameList } from "./names.js";
import { caveats, findingList } from "./notices.js";
import { pipesPanel } from "./pipes.js";
import { SourceView } from "./source.js";
import { tasksPanel } from "./tasks.js";
import { Transport } from "./transport.js";

export class DebuggerView {
  constructor(root, backend) {
    Object.assign(this, { root, backend, tab: backend.mismatches?.length ? "Expected" : "Instruction" });
    Object.assign(this, { board: new Board(backend), transport: new Transport(backend), names: new NameList(backend.isLive, (text) => this.select(text)) });
    this.source = new SourceView((line) => backend.send("toggle_breakpoint", line));
    Object.assign(this, { caveats: h("div.caveats"), findings: h("div.findings"), tabs: h("div.tabs", { role: "tablist" }), panel: h("div.panel") });
    root.append(this.transport.element, h("div.columns", {}, this.source.element, this.names.element), this.caveats, this.findings, this.tabs, this.panel);
  }

  onKey(event) {
    const tab = this.tabNames[Number(event.key) - 1];
    if (tab) this.choose(tab);
    else if (event.key === "/") this.names.box.focus();
    else if (event.key === "b" && this.backend.scene.line) this.backend.send("toggle_breakpoint", this.backend.scene.line);
    else return this.transport.onKey(event);
    return true;
  }

  get tabNames() {
    return ["Instruction", "Value", "Memory", "Pipes", ...(this.backend.run.tasks ? ["Tasks"] : []), ...(this.backend.mismatches?.length ? ["Expected"] : [])];
  }

  choose(tab) {
    this.tab = tab;
    keepingFocus(this.root, () => this.render());
  }

  select(text) {
    this.tab = "Value";
    this.backend.send("select", text);
  }

  render() {
    const { run, scene } = this.backend;
    if (run !== this.drawnRun) {
      this.drawnRun = run;
      this.transport.setRun(run);
      this.source.setRun(run);
      show(this.caveats, caveats(run));
    }
    this.transport.setScene(scene);
    this.source.setScene(scene);
    if (scene !== this.drawnScene) {
      const goToFinding = (finding) => (finding.step ? this.backend.send("goto", finding.step) : this.source.showLine(finding.listed));
      this.names.render(scene);
      show(this.findings, findingList(run.findings, scene.position, goToFinding));
    }
    if (scene !== this.drawnScene || this.tab !== this.drawnTab) this.renderPanel(run, scene);
    [this.drawnScene, this.drawnTab] = [scene, this.tab];
    this.board.place(this.panel);
  }

  renderPanel(run, scene) {
    const { panel, board, backend } = this;
    show(this.tabs, this.tabNames.map((tab, n) => h(`button.${tab === this.tab ? "chosen" : ""}`,
      { role: "tab", "aria-selected": String(tab === this.tab), title: `${tab} (${n + 1})`, "data-focus": tab, onclick: () => this.choose(tab) }, tab)));
    const contents = {
      Instruction: () => (scene.step ? this.instruction(scene) : [...run.heading, scene.position > 0 && !scene.ending && "This core has not run yet."].map((line) => h("p.quiet", {}, line))),
      Value: () => (scene.selected ? this.value(scene) : h("p.quiet", {}, "Choose a name from the list.")),
      Memory: () => memoryPanel(scene.memory, (name) => this.select(name)),
      Pipes: () => pipesPanel(run, scene.position, (step) => backend.send("goto", step)),
      Tasks: () => tasksPanel(run, scene, (step) => backend.send("goto", step)),
      Expected: () => backend.mismatches.map(({ cards, title }) => board.pair(cards, `At the end of the run, ${title}`)),
    };
    // From step to step the panel does not shrink, so that the page does not jump.
    panel.style.minHeight = this.drawnTab === this.tab ? `${Math.min(panel.offsetHeight, 600)}px` : "";
    board.clear();
    show(panel, contents[this.tab]());
  }

  instruction({ step, position }) {
    const [small, large] = [false, true].map((hasCells) => step.operands.filter((operand) => Boolean(operand.planes) === hasCells));
    const when = [step.core && `on ${step.core}`, step.number !== position && `as it was at step ${step.number}`].filter(Boolean).join(", ");
    return [
      h("div.formula", {}, h("b", {}, step.op), h("code", {}, step.formula), when && h("span.when", {}, when),
        this.backend.isLive && large.length > 0 && h("span.quiet", {}, "Click a cell to see why.")),
      step.notes.map((note) => h("div.note", {}, note)),
      this.board.cards(small), this.board.cards(large),
    ];
  }

  value({ selected, pinned, position }) {
    const title = pinned ? "Stop comparing" : "Keep it as it is now, to compare with another step, core or name";
    const pin = h("button.pin", { title, "data-focus": "pin", onclick: () => this.backend.send("pin", !pinned) }, pinned ? "Unpin" : "Pin to compare");
    return [(pinned || selected.planes) && pin, pinned ? this.board.pair([{ ...selected, role: `step ${position}` }, pinned]) : this.board.cards([selected])];
  }
}
