// The backend of an exported page, which plays a recording. Only the step in view is unpacked.

import { clamp } from "./dom.js";

export class RecordedBackend {
  isLive = false;
  isBusy = false;
  reply = {};
  inquiry = {};

  static async open(store, headId) {
    const head = await store.json(headId), backend = Object.assign(new RecordedBackend(), head, { store, position: head.run.start });
    backend.dataSteps = new Set(head.dataSteps);
    backend.errorSteps = new Set(head.run.findings.filter((each) => each.severity === "error").map((each) => each.step));
    for (const point of backend.points) point.hits = new Set(point.hits);
    for (const mismatch of backend.mismatches) {
      mismatch.cards = await Promise.all(mismatch.cards.map((id) => store.card(id)));
      mismatch.cards[0].trees = mismatch.trees;
    }
    await backend.unpack();
    return backend;
  }

  explain({ trees }, cell) {
    const refusal = trees
      ? `This page has the why of ${Object.keys(trees).length} of the wrong cells, the first among them, and this is not one.`
      : "To see why a cell has its value, open the program with ptodbg: a page has no Python behind it.";
    this.inquiry = trees?.[cell] ? { why: trees[cell] } : { refusal };
    this.onChange();
  }

  send(action, value) {
    const isStatement = (position) => this.stops[position - this.run.first] > 0, isData = (position) => this.dataSteps.has(position);
    const { first, last } = this.run, goto = () => (this.position = value);
    if ((action === "goto" || action === "follow") && clamp(value, first, last) !== value) {
      this.inquiry = { refusal: `Step ${value} is not in this page, which has steps ${first} to ${last}.` };
      return this.onChange();
    }
    const actions = {
      goto, follow: goto,
      step: () => this.seek(1, isStatement), back: () => this.seek(-1, isStatement, false),
      next_data: () => this.seek(1, isData), back_data: () => this.seek(-1, isData, false),
      run: () => this.seek(1, () => false), reverse_run: () => this.seek(-1, () => false),
      select: () => (this.selected = value),
      pin: () => (this.pinned = value && { ...this.scene.selected, role: `step ${this.scene.position}` }),
      dismiss: () => (this.inquiry = {}),
      toggle_breakpoint: () => this.toggleBreakpoint(value),
    };
    this.reply = {};
    actions[action]();
    if (this.inquiry.refusal) this.inquiry = {};
    if (!this.isBusy) this.unpack().then(() => this.onChange());
    this.onStatus();
  }

  stop() {}

  seek(direction, hasArrived, heedsPoints = true) {
    const { first, last } = this.run;
    do {
      this.position = clamp(this.position + direction, first, last);
      this.reply = { stop: heedsPoints && this.reasonToStop(this.position) };
    } while (this.position > first && this.position < last && !this.reply.stop && !hasArrived(this.position));
  }

  // A breakpoint that came with the run has the positions at which its condition held.
  reasonToStop(position) {
    const line = this.stops[position - this.run.first];
    const isHit = (point) => (point.hits ? point.hits.has(position) : line >= point.lines[0] && line <= point.lines[1]);
    return this.errorSteps.has(position) ? "error" : this.points.find(isHit)?.text;
  }

  // On the statement that covers the line, else the next one.
  toggleBreakpoint(number) {
    const line = this.run.lines.find((each) => each.last >= number && each.canStop);
    if (!line) return (this.reply = { message: "There is no instruction on or after that line." });
    const others = this.points.filter((point) => !point.lines.some((each) => each >= line.first && each <= line.last));
    this.points = others.length < this.points.length ? others : [...others, { text: `breakpoint: line ${line.label}`, lines: [line.first, line.last] }];
  }

  // Again and again, if the user asks for another step meanwhile.
  async unpack() {
    this.isBusy = true;
    try {
      let wanted;
      do {
        wanted = [this.position, this.selected];
        this.scene = await this.sceneAt(...wanted);
      } while (wanted[0] !== this.position || wanted[1] !== this.selected);
      Object.assign(this.scene, { points: this.points, pinned: this.pinned });
    } finally {
      this.isBusy = false;
    }
  }

  async sceneAt(position, selected) {
    const { store, segmentSteps } = this, offset = position - this.run.first, id = this.segments[Math.floor(offset / segmentSteps)];
    if (this.segment?.id !== id) this.segment = { id, steps: await store.json(id) };
    const scene = {}, values = Object.create(null);
    for (const difference of this.segment.steps.slice(0, (offset % segmentSteps) + 1)) {
      Object.assign(scene, difference);
      for (const [name, row] of Object.entries(difference.values)) row ? (values[name] = row) : delete values[name];
    }
    const step = scene.step && { ...scene.step, operands: await Promise.all(scene.step.operands.map((card) => store.card(card))) };
    return { ...scene, values, step, memory: await store.json(scene.memory), selected: selected && (await this.cardOf(selected, values[selected], position)) };
  }

  // A card serves until its value changes, but what it marks as just written is so only at its own step.
  async cardOf(name, row, position) {
    if (!row) return { name, form: "handle", description: "is not among the names that have a value at this step" };
    if (row.card == null) return { name, form: "scalar", text: row.text, description: row.type };
    const card = await this.store.card(row.card);
    for (const each of [card, ...(card.halves ?? [])]) each.isStale = each.locator?.position !== position;
    return card;
  }
}
