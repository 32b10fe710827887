// The one cursor and the one selection. They live in the model, so Python and the URL see the same as the panes.

import { clamp } from "../lib/dom.js";
import { Drafts } from "./drafts.js";
import { parseRegisters } from "./registers.js";
import { Resources } from "./resources.js";
import { ListingIndex, lastAtMost } from "./listing_index.js";
import { stepIn } from "./steps.js";

const POSITION = ["shader", "side", "step", "selection"];
// Jupyter's server holds an answer back until TCP has acknowledged its "busy", which may take 40 ms. The traits, if
// they are sent between the two, carry that acknowledgement.
const SAVE_DELAY = 10;

export class Session {
  /** `backend` has `fetch(keys)` and, if there is a kernel, `ask(request)` and the `problem` that it may have. */
  constructor(model, backend, paint) {
    this.model = model;
    this.backend = backend;
    this.paint = paint;
    this.resources = new Resources(backend.fetch, () => this.repaint());
    this.resources.reset(model.get("_seed"));
    this.panel = "";
    this.message = "";
    this.search = "";
    this.jump = "";
    this.finding = null;
    this.tellsAll = false;
    this.prefersGraph = false;
    this.filter = { severity: "", rule: "" };
    this.drafts = new Drafts(this);
    this.appliedFinding = null;
    this.playing = false;
    this.queue = Promise.resolve();
    // Whoever moves the cursor, a message was about the last place, and an overlay would hide the new one.
    const onMove = () => this.show({ message: "", panel: this.panel === "editor" ? "editor" : "" });
    this.listeners = [
      ...[...POSITION, "_opens_picker"].map((name) => [`change:${name}`, onMove]),
      ...["register", "breakpoints"].map((name) => [`change:${name}`, () => this.repaint()]),
    ];
    this.listeners.push(["change:_seed", () => {
      this.resources.reset(model.get("_seed"));
      this.repaint();
    }]);
    for (const [event, listener] of this.listeners) model.on(event, listener);
  }

  close() {
    for (const [event, listener] of this.listeners) this.model.off(event, listener);
    this.playing = false;
  }

  get(trait) {
    return this.model.get(trait);
  }

  set(traits) {
    this.message = "";
    if ("step" in traits) this.model.set("_opens_picker", false);
    for (const [name, value] of Object.entries(traits)) this.model.set(name, value);
    this.repaint();
    // The kernel answers in order, so what the screen needs goes first.
    this.unsaved ??= setTimeout(() => this.save(), SAVE_DELAY);
  }

  save() {
    clearTimeout(this.unsaved);
    this.unsaved = null;
    this.model.save_changes();
  }

  /** Sets what only this view keeps: the open panel, the message, the search, the findings' filter. */
  show(fields) {
    Object.assign(this, fields);
    this.repaint();
  }

  repaint() {
    if (this.due) return;
    this.due = true;
    queueMicrotask(() => {
      this.due = false;
      this.resources.startPaint();
      this.paint();
      this.resources.request();
    });
  }

  /** Moves may wait for data. They run one after another, so that fast typing gives what slow typing does. */
  act(move) {
    this.queue = this.queue.then(() => move(this)).catch((error) => this.show({ message: error.message }));
    return this.queue;
  }

  key(path, side = this.get("side")) {
    return `${this.get("shader")}/${side}/${path}`;
  }

  peek(path, options) {
    return this.resources.peek(this.key(path), options);
  }

  load(path) {
    return this.resources.get(this.key(path));
  }

  async loadListing(pass) {
    return ListingIndex.of(await this.load(`listing/${pass}`));
  }

  get catalogue() {
    return this.resources.peek("catalogue");
  }

  /** What shows where in the program the cursor is. One block alone makes no graph. */
  mapOf(scene) {
    if (scene.sourceName && !this.prefersGraph) return "source";
    return scene.blocks.length > 1 || scene.sourceName ? "graph" : "none";
  }

  get followed() {
    return parseRegisters(this.get("register"), this.catalogue.registers);
  }

  /** The pass that the cursor is in, and its step there. */
  place(scene) {
    const step = clamp(this.get("step"), 0, Math.max(scene.steps - 1, 0));
    const pass = lastAtMost(scene.passes.map((each) => each.first), step);
    return { scene, step, pass, first: scene.passes[pass].first, local: step - scene.passes[pass].first };
  }

  async here() {
    const place = this.place(await this.load("scene"));
    return { ...place, listing: await this.loadListing(place.pass) };
  }

  peekStep(pass, step, options) {
    const chunk = this.peek(`steps/${pass}/${Math.floor(step / this.catalogue.chunks.steps)}`, options);
    return chunk && stepIn(chunk, step);
  }

  /** The paths of a row's chunk and, for an instruction of the input, of the chunk that has its tokens. */
  rowPaths(scene, id, pass, row) {
    const size = this.catalogue.chunks.rows;
    return [`rows/${pass}/${Math.floor(row / size)}`, ...(id >= 0 && id <= scene.lastGivenId ? [`code/${Math.floor(id / size)}`] : [])];
  }

  rowIn([rows, code], id, row) {
    const found = rows[row % this.catalogue.chunks.rows];
    if (found && code) found.tokens ??= code[id];
    return found;
  }

  peekRow(pass, row, options) {
    const id = ListingIndex.of(this.peek(`listing/${pass}`)).ids[row];
    const chunks = this.rowPaths(this.peek("scene"), id, pass, row).map((path) => this.peek(path, options));
    return chunks.every(Boolean) ? this.rowIn(chunks, id, row) : undefined;
  }

  async loadRow(pass, row) {
    const id = (await this.loadListing(pass)).ids[row];
    return this.rowIn(await Promise.all(this.rowPaths(await this.load("scene"), id, pass, row).map((path) => this.load(path))), id, row);
  }
}
