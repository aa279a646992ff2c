// The list of any tab. It grows in both directions as it is scrolled.

import { $, $$, failure, note, reveal } from "./dom.js";
import { askHtml, latestOnly, wasAborted } from "./server.js";

const SLOW = 400; // ms, after which the old list gives way to a note

const pane = $("#list");
const nextSignal = latestOnly();
const loading = new WeakMap(); // by marker
const edges = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && extend(entry.target)),
  { root: pane, rootMargin: "600px" },
);
let source, signal;
let revision = null;

export const currentItem = () => $(".item[aria-current]", pane);
export const itemAt = (key) => $$(".item", pane).find((item) => item.dataset.key === key);

const fetchPart = (terms) =>
  askHtml(`${source.url}&${new URLSearchParams(terms)}`, { signal, ...source.options });

/** Fill it around the wanted item, and give the one to select. `source.again` starts over. */
export async function fill(from, wanted) {
  [source, signal, revision] = [from, nextSignal(), null];
  edges.disconnect();
  const slow = setTimeout(() => pane.replaceChildren(note("Looking…")), SLOW);
  try {
    const part = await fetchPart({ item: wanted ?? "" });
    revision = takeRevision(part);
    pane.replaceChildren(part);
  } catch (error) {
    if (!wasAborted(error)) pane.replaceChildren(failure(error, source.again));
    throw Object.assign(error, { shown: true });
  } finally {
    clearTimeout(slow);
  }
  if (!pane.firstElementChild) pane.append(note(source.nothing));
  const item = $("[data-wanted]", pane) ?? ($("[data-unsure]", pane) ? null : $(".item", pane));
  pane.scrollTop = 0;
  if (item?.matches("[data-wanted]")) {
    pane.scrollTop = item.offsetTop - pane.offsetTop - pane.clientHeight / 3;
  }
  watchEdges();
  return item;
}

export function clear(text) {
  nextSignal();
  revision = null;
  pane.replaceChildren(text ? note(text) : "");
}

export function mark(item) {
  const focused = document.activeElement?.matches(".item");
  currentItem()?.removeAttribute("aria-current");
  if (!item) return;
  item.setAttribute("aria-current", "true");
  reveal(item, pane);
  if (focused) item.focus({ preventScroll: true });
}

/** The item after the current one, or before it, fetched first if need be. */
export async function neighbour(by) {
  const find = () => {
    const items = $$(".item", pane);
    return items[items.indexOf(currentItem()) + by];
  };
  const marker = $(`[data-edge=${by > 0 ? "from" : "until"}]`, pane);
  if (!find() && marker) await extend(marker);
  return find();
}

/** Put the cards that have changed in their places, so that nothing else moves. */
export async function catchUp() {
  if (revision === null) return;
  const part = await fetchPart({ since: revision });
  const now = takeRevision(part);
  if (revision === null || now <= revision) return;
  revision = now;
  for (const item of $$(".item", part)) {
    const { key } = item.dataset;
    const old = itemAt(key);
    if (old) {
      old.replaceChildren(...item.childNodes);
      Object.assign(old, { className: item.className, title: item.title });
    } else if (key.endsWith("+")) {
      itemAt(key.slice(0, -1))?.after(item); // split off from that group
    }
  }
}

function takeRevision(part) {
  const carrier = $("[data-revision]", part);
  carrier?.remove();
  return carrier ? Number(carrier.dataset.revision) : null;
}

function watchEdges() {
  for (const marker of $$("[data-edge]", pane)) edges.observe(marker);
}

function extend(marker) {
  if (!loading.has(marker)) {
    loading.set(marker, fetchBeside(marker).finally(() => loading.delete(marker)));
  }
  return loading.get(marker);
}

async function fetchBeside(marker) {
  try {
    const part = await fetchPart({ [marker.dataset.edge]: marker.dataset.key });
    takeRevision(part);
    for (const item of $$(".item", part)) if (itemAt(item.dataset.key)) item.remove();
    const anchor = marker.nextElementSibling;
    const top = anchor?.getBoundingClientRect().top;
    edges.unobserve(marker);
    marker.replaceWith(part);
    if (anchor) pane.scrollTop += anchor.getBoundingClientRect().top - top;
    watchEdges();
  } catch (error) {
    if (error.status === 409) source.again();
    else if (!wasAborted(error)) marker.replaceChildren(...failure(error, () => extend(marker)).childNodes);
  }
}
