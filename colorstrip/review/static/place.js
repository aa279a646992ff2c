// Where the user is. The address holds all of it, so that a reload or Back returns there.

import { $, $$ } from "./dom.js";

export const moves = new EventTarget();
export let place = read();

function read() {
  const [name, terms] = location.hash.slice(1).split("?");
  const known = $$("#tabs a").some((link) => link.dataset.tab === name);
  return { ...Object.fromEntries(new URLSearchParams(terms)), tab: known ? name : "duplicates" };
}

/** The named values that are set, as the terms of a request. */
export const termsOf = (values, names = Object.keys(values)) =>
  new URLSearchParams(names.filter((name) => values[name]).map((name) => [name, values[name]]));

/** Note a change that is already on screen. */
export function record(changes, { push = false } = {}) {
  place = { ...place, ...changes };
  const { tab, ...rest } = place;
  const hash = `#${tab}?${termsOf(rest)}`.replace(/\?$/, "");
  $(`#tabs [data-tab=${tab}]`).href = hash; // so that each tab is found as it was left
  try {
    history[push ? "pushState" : "replaceState"](null, "", hash);
  } catch {
    // Browsers limit how often the address may change, as when a key is held down.
  }
}

/** Go somewhere. Another tab starts from nothing but these changes. */
export function go(changes, options) {
  const before = place;
  const anotherTab = changes.tab && changes.tab !== place.tab;
  if (anotherTab) place = {};
  record(changes, { push: anotherTab, ...options });
  announce(before);
}

const announce = (before) => moves.dispatchEvent(new CustomEvent("move", { detail: before }));

window.addEventListener("popstate", () => {
  const before = place;
  place = read();
  record({});
  announce(before);
});
