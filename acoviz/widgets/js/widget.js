// The explorer in a notebook: anywidget's entry point, with the kernel as the source of chunks.

import { mountExplorer } from "./explorer.js";

function render({ model, el }) {
  // Every view of a widget hears every answer, so each takes only those with its own tickets.
  const waiting = new Map();
  const exchange = (request) => new Promise((resolve) => {
    const ticket = Math.random().toString(36);
    waiting.set(ticket, resolve);
    model.send({ ticket, ...request });
  });
  const onAnswer = (answer, buffers) => {
    waiting.get(answer.ticket)?.({ ...answer, buffers });
    waiting.delete(answer.ticket);
  };
  async function fetchKeys(keys) {
    const { buffers, error } = await exchange({ keys });
    const chunk = (buffer) => (buffer ? JSON.parse(new TextDecoder().decode(buffer)) : { failure: error.message });
    return Object.fromEntries(keys.map((key, index) => [key, chunk(buffers[index])]));
  }
  model.on("msg:custom", onAnswer);
  const explorer = mountExplorer(el, model, { fetch: fetchKeys, ask: exchange });
  return () => {
    model.off("msg:custom", onAnswer);
    explorer.close();
  };
}

export default { render };
