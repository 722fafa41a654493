// The names that have values, the latest first, under a box that narrows them down or takes an expression.

import { h, roving, show } from "./dom.js";

const AT_FIRST = 150;

export class NameList {
  constructor(isLive, onChoose) {
    Object.assign(this, { onChoose, most: AT_FIRST, list: roving(h("div.values", { tabindex: -1 }), "button") });
    const placeholder = isLive ? "a name, or %x[0, :4]" : "a name";
    this.box = h("input.ask", {
      placeholder, "aria-label": isLive ? "Name or expression" : "Name", spellcheck: "false", autocapitalize: "off",
      oninput: () => this.render(this.scene), onkeydown: (event) => event.key === "Enter" && this.onEnter(event),
    });
    this.element = h("div.side", {}, this.box, this.list);
  }

  onEnter(event) {
    const text = this.box.value.trim();
    event.preventDefault();
    event.stopPropagation();
    if (text) this.onChoose([text, `%${text}`].find((name) => Object.hasOwn(this.scene.values, name)) ?? text);
  }

  render(scene) {
    const all = Object.entries((this.scene = scene).values).sort(([, a], [, b]) => b.born - a.born);
    const matching = all.filter(([name]) => name.includes(this.box.value.trim())), rows = matching.length ? matching : all;
    // The arguments come last, and are never left out.
    const shown = rows.filter(([, row], n) => n < this.most || !row.born);
    const button = ([name, row], n) => h(`button.value.${name === scene.selected?.name ? "chosen" : ""}`,
      { title: row.type, tabindex: n ? -1 : 0, "data-focus": `name ${name}`, onclick: () => this.onChoose(name) },
      h("span.name", {}, name), row.text ? h("span.number", {}, `= ${row.text}`) : h("span.quiet", {}, row.type));
    const more = shown.length < rows.length && h("button.value.quiet", { onclick: () => ((this.most = Infinity), this.render(this.scene)) }, `Show ${rows.length - shown.length} more`);
    show(this.list, shown.map(button), more);
  }
}
