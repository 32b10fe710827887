// What the editor holds for each shader, and its requests to the kernel. Nothing that was typed is ever dropped.

const SAVE_DELAY = 300;
const MOST_SET_ASIDE = 10;
const STORED = "acoviz-draft-1:";

/**
 * A shader's draft has `fields` if they were changed since the last run, the `outcome` of that run, and the fields that
 * were `setAside` when something else took their place. The kernel keeps a copy, which outlasts a reload.
 */
export class Drafts {
  constructor(session) {
    this.session = session;
    this.byShader = { ...session.get("_drafts") };
    this.runningSince = null;
    this.owner = Math.random().toString(36).slice(2);
  }

  of(shader) {
    return this.byShader[shader] ?? { fields: null, outcome: null, setAside: [] };
  }

  update(shader, changes) {
    this.byShader = { ...this.byShader, [shader]: { ...this.of(shader), ...changes } };
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.session.model.set("_drafts", this.byShader);
      this.session.save();
    }, SAVE_DELAY);
    this.session.repaint();
  }

  /** The browser's tab keeps a copy for each explorer, which outlasts the kernel. `original` identifies the unedited program. */
  type(shader, original, fields) {
    this.update(shader, { fields });
    try {
      sessionStorage.setItem(`${STORED}${original}:${this.owner}`, JSON.stringify({ ...fields, typedAt: Date.now() }));
    } catch {
      this.session.show({ message: "The browser has no room for a copy of this edit, so only the kernel keeps it." });
    }
  }

  /** Sets aside what was last typed for the same program in each other explorer. */
  recover(shader, original) {
    if (shader in this.byShader) return;
    const stored = Object.keys(sessionStorage).filter((key) => key.startsWith(STORED + original))
      .map((key) => ({ key, typedAt: 0, ...JSON.parse(sessionStorage.getItem(key)) })).sort((a, b) => a.typedAt - b.typedAt);
    for (const { key } of stored.slice(0, -MOST_SET_ASIDE)) sessionStorage.removeItem(key);
    if (stored.length) this.update(shader, { setAside: stored.slice(-MOST_SET_ASIDE) });
  }

  /** Returns whether it worked. The draft is then what the kernel has, unless it was changed meanwhile. */
  async ask(shader, request) {
    const { fields } = this.of(shader);
    this.runningSince = performance.now();
    this.session.repaint();
    this.session.save();
    const { error, summary } = await this.session.backend.ask(request);
    this.runningSince = null;
    if (!error) this.session.resources.forget(`editor/${shader}`);
    const isTaken = !error && this.of(shader).fields === fields;
    this.update(shader, { outcome: { error, summary }, ...(isTaken && { fields: null }) });
    return !error;
  }

  run(shader, { texts, ...settings }) {
    return this.ask(shader, { edit: { ...settings, text: texts[settings.editing].text } });
  }

  /** For a request that replaces the editor's text. `losesRun` says whether the last edit that was run goes too. */
  async replacing(request, losesRun) {
    const shader = this.session.get("shader");
    const { fields: lastRun } = await this.session.resources.get(`editor/${shader}`);
    const { fields, setAside } = this.of(shader);
    const lost = fields ?? (lastRun.wasRun && losesRun(lastRun) ? lastRun : null);
    if ((await this.ask(shader, request)) && lost) this.update(shader, { setAside: [...setAside, lost].slice(-MOST_SET_ASIDE) });
  }

  revert() {
    return this.replacing({ edit: null }, () => true);
  }

  apply(finding) {
    return this.replacing({ apply: finding.number }, ({ editing }) => this.session.get("side") === 0 || editing === "source");
  }

  /** Brings back the last fields that were set aside. */
  restore(shader) {
    const { fields, setAside } = this.of(shader);
    this.update(shader, { fields: setAside.at(-1), outcome: null, setAside: [fields, ...setAside.slice(0, -1)].filter(Boolean) });
  }
}
