// The program's text, with where the run stands, its breakpoints and its findings.

import { h, mark, roving, show } from "./dom.js";

export const findingSign = (finding) => (finding.severity === "error" ? "▲" : "△");

export class SourceView {
  constructor(onToggle) {
    this.onToggle = onToggle;
    this.element = roving(h("div.source", { tabindex: -1 }), ".pd-gutter");
  }

  setRun({ lines, findings }) {
    let file = null;
    this.rows = lines.map((line) => {
      const covers = (number) => number >= line.first && number <= line.last;
      const own = findings.filter((finding) => covers(finding.listed));
      const related = findings.flatMap((finding) => finding.related.filter((other) => covers(other.listed)).map((other) => `${finding.kind}: ${other.note}`));
      const worst = own.find((finding) => finding.severity === "error") ?? own[0];
      const gutter = h("button.gutter", { tabindex: -1, onclick: () => this.onToggle(line.first) }, String(line.label));
      const sign = h(`span.sign.${worst?.severity ?? ""}`, { title: [...own.map((each) => `${each.kind}: ${each.message}`), ...related].join("\n") }, worst ? findingSign(worst) : related.length > 0 && "·");
      const code = h("code", { title: line.text.trim() }, line.pieces.map(([kind, text]) => (kind === "plain" ? text : h(`span.${kind}`, {}, text))));
      const heading = line.file !== file && h("div.file", {}, (file = line.file));
      return { covers, gutter, heading, element: h(`div.line.${worst ? "faulty" : ""}`, { "data-line": line.first }, h("span.margin", {}, gutter, sign), code) };
    });
    show(this.element, this.rows.map(({ heading, element }) => [heading, element]));
    this.scrolledFor = null;
  }

  setScene(scene) {
    let inView = null;
    for (const row of this.rows) {
      const { covers, element, gutter } = row, points = scene.points.filter((point) => point.lines.some(covers));
      mark(element, "current", covers(scene.line));
      mark(element, "previous", covers(scene.lastLine));
      mark(element, "breakpoint", points.length);
      mark(element, "conditional", points.length && points.every((point) => point.isConditional));
      gutter.title = points.map((point) => point.text).join("\n") || "Set a breakpoint";
      gutter.tabIndex = -1;
      if (covers(scene.line ?? scene.lastLine)) inView = row;
    }
    if (this.rows.length) (inView ?? this.rows[0]).gutter.tabIndex = 0;
    const moment = `${scene.position} ${scene.core}`;
    if (inView && moment !== this.scrolledFor) this.scrollTo(inView.element);
    this.scrolledFor = moment;
  }

  // As soon as it has a size: a notebook lays out a cell only when it comes into view.
  scrollTo(line) {
    const { element } = this;
    this.waiting?.disconnect();
    this.waiting = new ResizeObserver(() => {
      if (!element.clientHeight) return;
      this.waiting.disconnect();
      const offset = line.offsetTop - element.scrollTop;
      if (offset < 40 || offset > element.clientHeight - 60) element.scrollTop = line.offsetTop - element.clientHeight / 2;
    });
    this.waiting.observe(element);
  }

  showLine(number) {
    const row = this.rows.find(({ covers }) => covers(number));
    if (row) this.scrollTo(row.element);
  }
}
