// The backend of a widget. One request is under way at a time, and long work is asked for in slices, so it can be stopped.

const SLICE_SECONDS = 0.3, SETTLE_MILLISECONDS = 300;

export class KernelBackend {
  isLive = true;
  reply = {};
  queue = [];
  underWay = null;

  constructor(model) {
    this.model = model;
  }

  get run() {
    return this.model.get("run");
  }

  get scene() {
    return this.model.get("scene");
  }

  get inquiry() {
    return this.model.get("inquiry");
  }

  get isBusy() {
    return this.underWay !== null;
  }

  explain(card, cell, element) {
    this.send("why", card.key, cell, element);
  }

  // Of the positions that a drag passes meanwhile, only the last is sent.
  send(action, ...values) {
    if (this.queue.at(-1)?.action === action && (action === "goto" || this.queue.length > 8)) this.queue.pop();
    this.queue.push({ action, arguments: values, seconds: SLICE_SECONDS });
    if (!this.isBusy) (this.reply = {}), this.sendNext();
    this.onStatus();
  }

  stop() {
    [this.queue, this.underWay, this.reply] = [[], null, { message: "Stopped." }];
    this.sendNext();
    this.onStatus();
  }

  sendNext() {
    clearTimeout(this.settler);
    this.underWay = this.queue.shift() ?? null;
    if (this.underWay) this.post(this.underWay);
    // When the user pauses, the pictures that a saved notebook will show are brought up to date.
    else this.settler = setTimeout(() => this.post({ action: "settle", arguments: [], seconds: 10 }), SETTLE_MILLISECONDS);
  }

  post(request) {
    this.model.send(Object.assign(request, { id: Math.random().toString(36) }));
  }

  onReply() {
    const reply = this.model.get("reply"), request = this.underWay;
    // Python may have moved the debugger, away from whatever stopped it.
    if (this.scene.position !== this.repliedAt) this.reply.stop = null;
    if (!request || reply.id !== request.id) return;
    [this.reply, this.repliedAt] = [{ ...reply }, this.scene.position];
    const isOvertaken = request.action === "goto" && this.queue[0]?.action === "goto";
    if (reply.progress && !isOvertaken) this.queue.unshift({ ...request, seconds: request.seconds * (reply.resumes ? 1 : 3) });
    this.sendNext();
  }
}
