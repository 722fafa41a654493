// What each pipe does, in the order of execution, with an arrow from each set to the wait that it releases.

import { clamp, h, roving, svg } from "./dom.js";

const MOST_EVENTS = 120, PITCH = 26, LANE = 40;

export function pipesPanel({ events, eventsEnd }, position, goTo) {
  const cutShort = eventsEnd != null && h("p.warning", {}, `Only the events up to step ${eventsEnd} were kept.`);
  if (!events.length) return cutShort || h("p.quiet", {}, "No pipe does anything in these steps.");
  const past = events.filter((event) => event.step <= position).length;
  const first = clamp(past - MOST_EVENTS / 2, 0, Math.max(events.length - MOST_EVENTS, 0));
  const shown = events.slice(first, first + MOST_EVENTS), lanes = [...new Set(shown.map((event) => event.lane))].sort(new Intl.Collator("en", { numeric: true }).compare);
  let right = 0;
  const placed = shown.map((event) => {
    const name = event.label.replace(/^\w+(\.hir)?\.|^.*::/, ""), width = event.action === "work" ? name.length * 6.7 + 12 : PITCH - 8;
    right += width + 6;
    return { ...event, name, width, x: right - width / 2, y: lanes.indexOf(event.lane) * LANE + LANE / 2 };
  });
  const signals = new Map(placed.filter((event) => event.action === "signal").map((event) => [`${event.step} ${event.channel}`, event]));
  const tense = (event) => (event.step > position ? "pd-future" : ""), setOf = (wait) => signals.get(`${wait.cause} ${wait.channel}`);
  const last = placed.findLast((event) => event.step <= position), now = last ? last.x + last.width / 2 + 3 : 1;
  const marks = placed.map((event, n) => svg("g", {
    class: `pd-event pd-${event.action} ${tense(event)}`, role: "button", tabindex: event === (last ?? placed[0]) ? 0 : -1, "data-focus": `event ${first + n}`,
    onclick: () => goTo(event.step), onkeydown: ({ key }) => key === "Enter" && goTo(event.step),
  }, svg("title", {}, describe(event)), shape(event)));
  const height = lanes.length * LANE, arrows = placed.filter(setOf).map((wait) => arrow(setOf(wait), wait, tense(wait)));
  const rails = lanes.map((_, i) => svg("path", { class: "pd-rail", d: `M0 ${i * LANE + LANE / 2}H${right + 10}` }));
  const picture = svg("svg", { width: right + 10, height }, rails, arrows, marks, svg("path", { class: "pd-now", d: `M${now} 0V${height}` }));
  const scroller = roving(h("div.scroller", {}, picture), ".pd-event", ["ArrowLeft", "ArrowRight"]);
  requestAnimationFrame(() => (scroller.scrollLeft = now - scroller.clientWidth / 2));
  const names = h("div.lanenames", {}, lanes.map((lane) => h("div", { style: { lineHeight: `${LANE}px` } }, lane)));
  const part = shown.length < events.length ? ` These are steps ${shown[0].step} to ${shown.at(-1).step}.` : "";
  return [h("div.pipes", {}, names, scroller), cutShort, h("div.foot.quiet", {}, `● set   ○ wait   ┃ barrier   In the order of execution, not to scale in time. Click to go there.${part}`)];
}

function describe({ step, line, action, label, cause }) {
  return `step ${step}, line ${line}: ${action === "work" ? "" : `${action} `}${label}${cause ? `, released by step ${cause}` : ""}`;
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
