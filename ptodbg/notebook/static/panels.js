// The memory map, the pipes and the tree of causes.

import { clamp, h, hex, svg } from "./dom.js";

export function memoryPanel(areas) {
  if (!areas.length) return h("p.quiet", {}, "Nothing is on the chip yet.");
  return areas.map((area) => {
    const end = Math.max(...area.residents.map((each) => (each.start ?? 0) + each.size), 32);
    const percent = (bytes) => `${(100 * bytes) / end}%`;
    const rows = area.residents.map((each) => h("div.resident", {},
      h("span.name", {}, each.name),
      h("span.quiet", {}, each.description),
      h("span.number", {}, each.start == null ? "" : hex(each.start)),
      each.start == null
        ? h("span.quiet", {}, `${each.size} bytes, placed by the compiler`)
        : h("span.track", {}, h(`i.${each.overlaps.length ? "shared" : ""}`, { title: `${each.size} bytes`, style: { left: percent(each.start), width: percent(each.size) } })),
      h("span.warning", {}, each.overlaps.length > 0 && `shares with ${each.overlaps.join(", ")}`),
    ));
    const isPlaced = area.residents.some((each) => each.start != null);
    const heading = h("div.title", {}, h("b", {}, area.space), h("span.quiet", {}, `${area.capacity / 1024} KB${isPlaced ? `; bars span the first ${end} bytes` : ""}`));
    return h("div.area", {}, heading, h("div.residents", {}, rows));
  });
}

const MOST_EVENTS = 120, PITCH = 26, LANE = 40;

export function pipesPanel(events, position, goTo) {
  if (!events.length) return h("p.quiet", {}, "No pipe does anything in this run.");
  const past = events.filter((event) => event.step <= position).length;
  const first = clamp(past - MOST_EVENTS / 2, 0, Math.max(events.length - MOST_EVENTS, 0));
  const shown = events.slice(first, first + MOST_EVENTS), lanes = [...new Set(shown.map((event) => event.lane))];
  let right = 0;
  const placed = shown.map((event) => {
    const name = event.label.split(".").at(-1), width = event.action === "work" ? name.length * 6.7 + 12 : PITCH - 8;
    right += width + 6;
    return { ...event, name, width, x: right - width / 2, y: lanes.indexOf(event.lane) * LANE + LANE / 2 };
  });
  const signals = new Map(placed.filter((event) => event.action === "signal").map((event) => [event.step, event]));
  const tense = (event) => (event.step > position ? "pd-future" : "");
  const arrows = placed.filter((event) => signals.has(event.cause)).map((wait) => arrow(signals.get(wait.cause), wait, tense(wait)));
  const marks = placed.map((event) => svg("g", { class: `pd-event pd-${event.action} ${tense(event)}`, onclick: () => goTo(event.step) },
    svg("title", {}, `step ${event.step}, line ${event.line}: ${event.action === "work" ? "" : event.action} ${event.label}`), shape(event)));
  const last = placed.findLast((event) => event.step <= position), now = last ? last.x + last.width / 2 + 3 : 1;
  const height = lanes.length * LANE;
  const rails = lanes.map((_, i) => svg("path", { class: "pd-rail", d: `M0 ${i * LANE + LANE / 2}H${right + 10}` }));
  const picture = svg("svg", { width: right + 10, height }, rails, arrows, marks, svg("path", { class: "pd-now", d: `M${now} 0V${height}` }));
  const scroller = h("div.scroller", {}, picture);
  requestAnimationFrame(() => (scroller.scrollLeft = now - scroller.clientWidth / 2));
  const names = h("div.lanenames", {}, lanes.map((lane) => h("div", { style: { lineHeight: `${LANE}px` } }, lane)));
  return [h("div.pipes", {}, names, scroller), h("div.foot.quiet", {}, "● set   ○ wait   ┃ barrier   In the order of execution, not to scale in time. Click to go there.")];
}

function shape({ action, x, y, width, name }) {
  if (action === "work") return [svg("rect", { x: x - width / 2, y: y - 10, width, height: 20, rx: 4 }), svg("text", { x, y: y + 4 }, name)];
  if (action === "signal" || action === "wait") return svg("circle", { cx: x, cy: y, r: 6 });
  return svg("rect", { x: x - 2, y: y - 12, width: 4, height: 24 });
}

function arrow(from, to, tense) {
  const angle = Math.atan2(to.y - from.y, to.x - from.x);
  const back = (length, turn) => `${to.x - length * Math.cos(angle + turn)} ${to.y - length * Math.sin(angle + turn)}`;
  return svg("path", { class: `pd-link ${tense}`, d: `M${from.x} ${from.y}L${back(7, 0)}L${back(14, 0.25)}L${back(14, -0.25)}L${back(7, 0)}` });
}

export function whyPanel(lines, goTo) {
  return h("div.why", {}, lines.map((line) => h("div", {},
    h("span.quiet", {}, line.prefix), h("span.name", {}, line.subject), line.value && h("b", {}, ` = ${line.value}`), `  ${line.account}  `,
    line.line && h("button.jump", { onclick: () => goTo(line.step) }, `step ${line.step}, line ${line.line}`),
  )));
}

export const litBy = (lines) => (lines ?? []).flatMap((line) => line.cells);
