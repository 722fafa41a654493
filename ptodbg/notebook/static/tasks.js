// The task graph: each task stands to the right of all that it waits for.

import { clamp, h, roving, svg } from "./dom.js";

const MOST_TASKS = 150, TASK_ROW = 30, TASK_GAP = 36, TASK_LETTER = 6.7;

export function tasksPanel({ tasks, first, last }, { position, task: running }, goTo) {
  if (!tasks.length) return h("p.quiet", {}, "No task is submitted in these steps.");
  const begun = tasks.filter((task) => task.step <= position).length;
  const start = clamp(begun - MOST_TASKS / 2, 0, Math.max(tasks.length - MOST_TASKS, 0));
  const nodes = placeTasks(tasks.slice(start, start + MOST_TASKS)), shown = [...nodes.values()];
  const focus = nodes.get(running ?? begun - 1) ?? shown[0];
  const tense = (node) => (node.step > position ? "pd-future" : "");
  const visit = (node) => goTo(clamp(node.step, first, last));
  const edges = shown.flatMap((node) => node.waits_for.filter((number) => nodes.has(number)).map((number) => waitEdge(nodes.get(number), node, tense(node))));
  const boxes = shown.map((node) => svg("g", {
    class: `pd-event pd-work pd-task ${node.blocks ? "" : "pd-idle"} ${node.number === running ? "pd-running" : ""} ${tense(node)}`,
    role: "button", tabindex: node === focus ? 0 : -1, "data-focus": `task ${node.number}`,
    onclick: () => visit(node), onkeydown: ({ key }) => key === "Enter" && visit(node),
  }, svg("title", {}, describeTask(node)), svg("rect", { x: node.x, y: node.y - 10, width: node.width, height: 20, rx: 4 }), svg("text", { x: node.x + node.width / 2, y: node.y + 4 }, node.label)));
  const size = { width: Math.max(...shown.map((node) => node.x + node.width)) + 4, height: Math.max(...shown.map((node) => node.y)) + TASK_ROW / 2 };
  const scroller = roving(h("div.scroller.graph", {}, svg("svg", size, edges, boxes)), ".pd-task", ["ArrowLeft", "ArrowRight"]);
  requestAnimationFrame(() => scroller.scrollTo(focus.x - scroller.clientWidth / 2, focus.y - scroller.clientHeight / 2));
  const part = shown.length < tasks.length ? ` These are tasks ${shown[0].number} to ${shown.at(-1).number} of ${tasks.length}.` : "";
  return [scroller, h("div.foot.quiet", {}, `A task waits for those that lead to it. Click one to go to its start.${part}`)];
}

// By number. A task's column is the length of the longest chain before it.
function placeTasks(tasks) {
  const nodes = new Map(), columns = [];
  for (const task of tasks) {
    const column = Math.max(-1, ...task.waits_for.map((number) => nodes.get(number)?.column ?? -1)) + 1;
    const label = `${task.number} ${task.kernel}${task.blocks > 1 ? ` ×${task.blocks}` : ""}`;
    const node = { ...task, column, label, width: label.length * TASK_LETTER + 12, y: (columns[column] ??= []).length * TASK_ROW + TASK_ROW / 2 };
    columns[column].push(node);
    nodes.set(task.number, node);
  }
  let x = 2;
  for (const column of columns) {
    for (const node of column) node.x = x;
    x += Math.max(...column.map((node) => node.width)) + TASK_GAP;
  }
  return nodes;
}

// One that passes over a column sags, so that it does not seem to end at the tasks in between.
function waitEdge(from, to, tense) {
  const start = from.x + from.width, middle = (start + to.x) / 2, sag = to.column > from.column + 1 ? TASK_ROW * 0.65 : 0;
  return svg("path", { class: `pd-wait-edge ${tense}`, d: `M${start} ${from.y}C${middle - sag * 3} ${from.y + sag} ${middle + sag * 3} ${to.y + sag} ${to.x} ${to.y}` });
}

function describeTask({ number, kernel, step, line, waits_for, reads, writes, state }) {
  const listed = (verb, items) => items.length > 0 && `${verb} ${items.join(", ")}`;
  return [`task ${number} (${kernel}): step ${step}, line ${line}`, state === "skipped" && "skipped by its predicate",
    listed("waits for", waits_for), listed("reads", reads), listed("writes", writes)].filter(Boolean).join("\n");
}
