// Loads the card of the selected item, in the view that the address names.

import { Card } from "./card.js";
import { $, failure, note } from "./dom.js";
import { place, record } from "./place.js";
import { unsettled } from "./saving.js";
import { askHtml, latestOnly, wasAborted } from "./server.js";

const SLOW = 400; // ms, after which the old card gives way to a note
const VIEWS = { versions: "Looking for versions…", timeline: "Making the timeline…" };

const pane = $("#detail");
const [nextLoad, nextRefresh] = [latestOnly(), latestOnly()];
let url;
export let card = null;
export let loaded = Promise.resolve();

export function closeDetail() {
  leave();
  pane.replaceChildren();
}

function leave() {
  nextRefresh();
  card?.comparison.close();
  card = null;
  return nextLoad();
}

/** `time` is where a single film opens. */
export function loadDetail(time) {
  const { tab, item, view, film } = place;
  if (!item) return closeDetail();
  const signal = leave();
  url = view in VIEWS ? `detail/${view}/${film ?? item}` : `detail/${tab}/${item}`;
  pane.inert = true;
  const slow = setTimeout(() => pane.replaceChildren(note(VIEWS[view] ?? "Loading…")), SLOW);
  loaded = askHtml(url, { signal })
    .then((html) => {
      pane.replaceChildren(html);
      pane.scrollTop = 0;
      card = new Card($(".card", pane), place.copy, unsettled);
      if (time) card.comparison.jump(0, time);
    })
    .catch((error) => wasAborted(error) || pane.replaceChildren(failure(error, () => loadDetail(time))))
    .finally(() => {
      clearTimeout(slow);
      if (!signal.aborted) pane.inert = false;
    });
}

export async function refreshDetail() {
  const signal = nextRefresh();
  await loaded;
  if (!["duplicates", "shared"].includes(card?.kind)) return;
  const html = await askHtml(url, { signal });
  card?.update($(".card", html));
}

pane.addEventListener("compare", ({ detail: other, target }) => {
  record({ copy: target.querySelectorAll(".row").length > 2 ? other.id : null });
});
