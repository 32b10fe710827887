// The explorer as a saved page: the chunks are embedded, and the position is kept in the URL's fragment.

import { mountExplorer } from "./explorer.js";

const PAGE_FORMAT = 1;
const URL_DELAY = 150; // Browsers limit how often the address may change.
const MOST_PACKS_KEPT = 24;

/** A pack is gzipped lines of JSON, a chunk to a line, and lists their keys. */
function embeddedChunks(packs) {
  const packOf = new Map(packs.flatMap((pack) => pack.keys.map((key) => [key, pack])));
  const opened = new Map();
  function open(pack) {
    if (!opened.has(pack)) {
      if (opened.size >= MOST_PACKS_KEPT) opened.delete(opened.keys().next().value);
      const bytes = Uint8Array.from(atob(pack.data), (character) => character.charCodeAt(0));
      opened.set(pack, new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text().then((text) => text.split("\n")));
    }
    return opened.get(pack);
  }
  async function chunk(key) {
    const pack = packOf.get(key);
    return pack ? JSON.parse((await open(pack))[pack.keys.indexOf(key)]) : { failure: "This page does not hold that." };
  }
  return async (keys) => Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await chunk(key)])));
}

function traitsInFragment(saved) {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("step")) return saved.traits;
  const number = (name) => (/^\d+$/.test(given.get(name)) ? Number(given.get(name)) : null);
  const place = [number("shader") ?? 0, number("side") ?? 0];
  const [shader, side] = saved.packs.some((pack) => pack.keys.includes(`${place.join("/")}/scene`)) ? place : [0, 0];
  return { shader, side, step: number("step") ?? 0, selection: number("selection"), register: given.get("register") ?? "", _opens_picker: false };
}

/** Stands in for the widget's model. */
function fragmentModel(saved) {
  const traits = { ...saved.traits, ...traitsInFragment(saved), _seed: {} };
  const events = new EventTarget();
  let timer;
  const model = {
    get: (name) => traits[name],
    set(name, value) {
      traits[name] = value;
      events.dispatchEvent(new Event(`change:${name}`));
    },
    on: (event, listener) => events.addEventListener(event, listener),
    save_changes() {
      const { step, shader, side, selection, register } = traits;
      const kept = Object.entries({ step, shader: shader || null, side: side || null, selection, register: register || null });
      clearTimeout(timer);
      timer = setTimeout(() => history.replaceState(null, "", `#${new URLSearchParams(kept.filter(([, value]) => value !== null))}`), URL_DELAY);
    },
  };
  addEventListener("hashchange", () => Object.entries(traitsInFragment(saved)).forEach(([name, value]) => model.set(name, value)));
  return model;
}

function openPage() {
  const saved = JSON.parse(document.getElementById("acoviz-data").textContent);
  if (saved.version !== PAGE_FORMAT) {
    document.body.textContent = `This page's data has format ${saved.version}, and its script reads format ${PAGE_FORMAT}.`;
    return;
  }
  const { root } = mountExplorer(document.body, fragmentModel(saved), { fetch: embeddedChunks(saved.packs) });
  root.focus();
}

openPage();
