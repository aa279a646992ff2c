// Keeps asking the server how things stand, and shows the totals and the progress of its work.

import { $, setText } from "./dom.js";
import { askJson, waiting } from "./server.js";

const IDLE_DELAY = 1500; // ms
const BUSY_DELAY = 150;

export const news = new EventTarget();
export let status = null;
let timer;
let polls = Promise.resolve();
let lastAsked = 0;

/** Ask now. The "change" event follows if the findings or the decisions are new. */
export function poll() {
  polls = polls.then(async () => {
    clearTimeout(timer);
    lastAsked = performance.now();
    const wasLost = !$("#fault").hidden;
    const now = await askJson("status").catch((error) => showFault(error.message));
    if (now) take(now, wasLost);
    const busy = now && !now.fault && (now.settling || now.progress);
    if (!document.hidden) timer = setTimeout(poll, busy ? BUSY_DELAY : IDLE_DELAY);
  });
  return polls;
}

function take(now, wasLost) {
  const before = status;
  status = now;
  showFault(now.fault && `Your decisions are saved, but the groups are not up to date: ${now.fault}`);
  for (const tab of ["duplicates", "shared", "errors"]) {
    const count = now.counts[tab];
    setText($(`[data-count=${tab}]`), count || tab !== "errors" ? count.toLocaleString("en") : "");
  }
  setText($("#space"), now.space);
  showProgress(now.progress);
  if (wasLost && !now.fault) news.dispatchEvent(new Event("reconnect"));
  if (before && (before.revision !== now.revision || before.stamp !== now.stamp)) {
    news.dispatchEvent(new CustomEvent("change", { detail: before }));
  }
}

function showFault(text) {
  setText($("#fault"), text);
  $("#fault").hidden = !text;
}

function showProgress(progress) {
  $("#task").hidden = !progress;
  if (!progress) return;
  setText($("#task span"), `${progress.doing}…`);
  if (progress.share === null) $("#task progress").removeAttribute("value");
  else $("#task progress").value = progress.share;
}

document.addEventListener("visibilitychange", poll);
waiting.addEventListener("work", () => performance.now() > lastAsked + 2 * BUSY_DELAY && poll());
