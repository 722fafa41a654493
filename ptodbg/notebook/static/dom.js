// Building elements. Strings only ever become text nodes, so a program's text cannot become markup.

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
}

// h("div.card.result", {title: "…"}, child, child…)
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean).map((name) => `pd-${name}`));
  return fill(element, properties, children);
}

export function svg(tag, properties = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

export function show(element, ...children) {
  element.replaceChildren(...present(children));
}

export function mark(element, name, isOn) {
  element.classList.toggle(`pd-${name}`, Boolean(isOn));
}

export function picker(label, options, chosen, onChoose) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("select", { title: label, "aria-label": label, "data-focus": label, onchange: (event) => onChoose(event.target.value) }, items);
}

export const hex = (number) => `0x${number.toString(16)}`;
export const clamp = (number, low, high) => Math.min(Math.max(number, low), high);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Redrawing replaces elements. Each that can have the focus has a `data-focus` name, by which it gets it back.
export function keepingFocus(root, redraw) {
  const hadFocus = root.contains(document.activeElement), name = document.activeElement?.dataset?.focus;
  redraw();
  if (!hadFocus || root.contains(document.activeElement)) return;
  const successor = [...root.querySelectorAll("[data-focus]")].find((each) => each.dataset.focus === name && !each.disabled);
  (successor ?? root).focus({ preventScroll: true });
}

// One stop for Tab in a long list, within which the arrow keys move.
export function roving(list, selector, [before, after] = ["ArrowUp", "ArrowDown"]) {
  list.addEventListener("keydown", (event) => {
    if (event.key !== before && event.key !== after) return;
    const items = [...list.querySelectorAll(selector)];
    items[items.indexOf(event.target) + (event.key === after ? 1 : -1)]?.focus();
    event.preventDefault();
    event.stopPropagation();
  });
  return list;
}
