// The explorer as a saved page: the chunks are embedded, and the position is kept in the URL's fragment.

import { mountExplorer } from "../explorer.js";
import { fragmentOf, traitsIn } from "./link.js";

const PAGE_FORMAT = 3;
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

/** Stands in for the widget's model. */
function pageModel(saved) {
  const traits = { ...saved.traits, _seed: {} };
  const events = new EventTarget();
  let timer;
  return {
    get: (name) => traits[name],
    set(name, value) {
      if (traits[name] === value) return;
      traits[name] = value;
      events.dispatchEvent(new Event(`change:${name}`));
    },
    on: (event, listener) => events.addEventListener(event, listener),
    save_changes() {
      clearTimeout(timer);
      timer = setTimeout(() => history.replaceState(null, "", fragmentOf(traits)), URL_DELAY);
    },
  };
}

async function openPage() {
  const saved = JSON.parse(document.getElementById("acoviz-data").textContent);
  if (saved.version !== PAGE_FORMAT) {
    document.body.textContent = `This page's data has format ${saved.version}, and its script reads format ${PAGE_FORMAT}.`;
    return;
  }
  const [model, fetch] = [pageModel(saved), embeddedChunks(saved.packs)];
  /** Promises what is wrong with the link, if anything. */
  const followLink = () => traitsIn(location.hash, async (key) => (await fetch([key]))[key])
    .then((traits) => Object.entries(traits ?? {}).forEach(([name, value]) => model.set(name, value)), (error) => error.message);
  const problem = await followLink();
  const { root, say } = mountExplorer(document.querySelector("main"), model, { fetch });
  say(problem);
  addEventListener("hashchange", () => followLink().then(say));
  root.focus();
}

await openPage();
