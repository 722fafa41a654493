// The memory map: every name that has a place on the chip.

import { h, hex } from "./dom.js";

const MOST_SHARERS = 4;

export function memoryPanel(areas, onChoose) {
  if (!areas.length) return h("p.quiet", {}, "Nothing is on the chip yet.");
  return areas.map((area) => {
    const end = Math.max(...area.residents.map((each) => (each.start ?? 0) + each.size), 32);
    const percent = (bytes) => `${(100 * bytes) / end}%`;
    const rows = area.residents.map((each) => h("div.resident", {},
      onChoose ? h("button.name.jump", { onclick: () => onChoose(each.name) }, each.name) : h("span.name", {}, each.name),
      h("span.quiet", {}, each.description),
      h("span.number", {}, each.start == null ? "" : hex(each.start)),
      each.start == null
        ? h("span.quiet", {}, `${each.size} bytes, placed by the compiler`)
        : h("span.track", {}, h(`i.${each.overlaps.length ? "shared" : ""}`, { title: `${each.size} bytes`, style: { left: percent(each.start), width: percent(each.size) } })),
      h("span.warning.sharers", { title: each.overlaps.join(", ") }, sharers(each.overlaps)),
    ));
    const isPlaced = area.residents.some((each) => each.start != null);
    const heading = h("div.title", {}, h("b", {}, area.space), h("span.quiet", {}, `${area.capacity / 1024} KB${isPlaced ? `; bars span the first ${end} bytes` : ""}`));
    return h("div.area", {}, heading, h("div.residents", {}, rows));
  });
}

function sharers(names) {
  const more = names.length > MOST_SHARERS ? ` and ${names.length - MOST_SHARERS} more` : "";
  return names.length > 0 && `shares with ${names.slice(0, MOST_SHARERS).join(", ")}${more}`;
}
