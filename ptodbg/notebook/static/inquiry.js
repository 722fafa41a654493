// The answer about one cell: the tree of its causes, and the strip of its history.

import { h, roving, show } from "./dom.js";

export class InquiryPanel {
  constructor(backend, light) {
    Object.assign(this, { backend, light, element: h("div.inquiry", { role: "region", "aria-label": "Why" }) });
  }

  get isEmpty() {
    return !this.backend.inquiry.why && !this.backend.inquiry.refusal;
  }

  // Says whether there is a new answer, which should be scrolled to.
  render() {
    const { backend } = this, { why, lit, history, refusal } = backend.inquiry;
    const subject = JSON.stringify([why?.[0].subject, why?.[0].step, history?.label, refusal]), isNew = subject !== this.subject;
    if (isNew) [this.subject, this.chosen] = [subject, null];
    const usual = () => this.light(why?.[this.chosen]?.lit ?? lit);
    // Not on entering: a line also comes under a pointer at rest, when the tree scrolls into view.
    const point = (each) => (event) => (event.movementX || event.movementY) && this.light(each.lit);
    const line = (each, n) => h(`div.cause.${n === this.chosen ? "chosen" : ""}`,
      { onmousemove: point(each), onmouseleave: usual, onfocusin: () => this.light(each.lit), onfocusout: usual },
      h("span.quiet.branches", {}, each.prefix),
      h("span", {}, h("span.name", {}, each.subject), each.value && h("b", {}, ` = ${each.value}`), `  ${each.account}  `,
        each.line && h("button.jump", { "data-focus": `why ${n}`, onclick: () => ((this.chosen = n), backend.send("follow", each.step)) }, `step ${each.step}, line ${each.line}`)));
    show(this.element,
      h("div.actions", {},
        why && backend.isLive && !history && h("button", { "data-focus": "history", title: "Every value that this cell takes (h)", onclick: () => backend.send("history") }, "History"),
        h("button", { "aria-label": "Close", title: "Close (Esc)", onclick: () => backend.send("dismiss") }, "×")),
      refusal && h("p.quiet", {}, refusal), why && h("div.why", {}, why.map(line)), history && this.strip(history));
    usual();
    return isNew && !this.isEmpty;
  }

  strip({ label, entries, note }) {
    const { backend } = this, present = entries.findLast((entry) => entry.step <= backend.inquiry.position) ?? entries[0];
    const buttons = entries.map((entry) => h(`button.version.${entry === present ? "chosen" : ""}`, {
      tabindex: entry === present ? 0 : -1, "data-focus": `version ${entry.step}`, title: entry.line && `line ${entry.line}`,
      onclick: () => backend.send("follow", entry.step),
    }, h("b.number", {}, entry.value), h("span", {}, entry.account), h("span.quiet", {}, `step ${entry.step}`)));
    const strip = roving(h("div.strip", {}, buttons), "button", ["ArrowLeft", "ArrowRight"]), chosen = buttons[entries.indexOf(present)];
    if (chosen) requestAnimationFrame(() => (strip.scrollLeft = chosen.offsetLeft - (strip.clientWidth - chosen.offsetWidth) / 2));
    return h("div.history", {}, h("div", {}, h("span.name", {}, label), h("span.quiet", {}, ` ${note}`)), strip);
  }
}
