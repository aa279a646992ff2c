// The page's entry: what each key and each button does.

import { cropActions } from "./crop.js";
import { keep, letGo, part, takeBack, undo } from "./decide.js";
import { card, loaded } from "./detail.js";
import { nextDifference } from "./differences.js";
import { $, $$, toast } from "./dom.js";
import { frameActions, frameKeys, openFrames } from "./frames.js";
import { neighbour } from "./list.js";
import { go, place } from "./place.js";
import { planActions } from "./plan.js";
import { inside } from "./ranges.js";
import { listed, reload, select } from "./screen.js";
import { searchActions } from "./search.js";
import { post, runTask, wasAborted } from "./server.js";
import { poll } from "./status.js";

let turn = Promise.resolve();

/** Keys that are typed ahead wait for the list, and act in their order. */
function inTurn(act) {
  turn = turn.then(() => listed).then(act).catch((error) => void Promise.reject(error));
}

/** For what acts on a card, which may still be on its way. */
const onCard = (act) => () =>
  inTurn(async () => {
    await loaded;
    if (card) act(card.comparison);
  });

async function perform(url) {
  const { message } = await runTask(url);
  await poll();
  toast(message);
}

function showView(view) {
  const film = view ? (place.film ?? card.keep.address) : null;
  go({ view, film, copy: null }, { push: true });
}

function stepTab(by) {
  const links = $$("#tabs a").filter((link) => link.offsetParent);
  links.at((links.indexOf($("#tabs [aria-current]")) + by) % links.length).click();
}

const step = (by) => () => inTurn(async () => select(await neighbour(by)));
const toggleView = (view) => onCard(() => $(".views") && showView(place.view === view ? null : view));

const KEYS = {
  j: step(1),
  k: step(-1),
  arrowdown: step(1),
  arrowup: step(-1),
  arrowleft: onCard((comparison) => comparison.skip(-2)),
  arrowright: onCard((comparison) => comparison.skip(2)),
  " ": onCard((comparison) => comparison.togglePlay()),
  c: onCard(() => card.nextCopy()),
  n: onCard((comparison) => comparison.nextRange()),
  d: onCard((comparison) => nextDifference(comparison) ?? toast("There is no difference to go to.")),
  f: onCard(openFrames),
  s: onCard((comparison) => comparison.hear()),
  p: onCard((comparison) => comparison.togglePreview()),
  1: onCard(() => keep(0)),
  2: onCard(() => keep(1)),
  g: onCard(() => letGo(true)),
  x: onCard(part),
  u: () => inTurn(() => void undo(reload)),
  v: toggleView("versions"),
  t: toggleView("timeline"),
  r: () => perform("rescan"),
  "[": () => stepTab(-1),
  "]": () => stepTab(1),
  "/": () => $("#search").select(),
  "?": () => $("#help").showModal(),
};
const NOT_REPEATED = "12gxurvtf";

const ACTIONS = {
  ...cropActions,
  ...frameActions,
  ...planActions,
  ...searchActions,
  play: KEYS[" "],
  sound: KEYS.s,
  frames: KEYS.f,
  "next-copy": KEYS.c,
  keep: (button) => KEYS[$$(".verdict").indexOf(button.closest(".verdict")) + 1](),
  discard: KEYS.g,
  spare: onCard(() => letGo(false)),
  distinct: KEYS.x,
  undo: KEYS.u,
  rescan: KEYS.r,
  help: KEYS["?"],
  prove: () => perform(`prove/${card.copy.address}`),
  view: (button) => showView(button.dataset.view),
  jump: ({ dataset }) => card.comparison.jump(0, inside([+dataset.start, +dataset.end], card.comparison.sparse)),
  "take-back": takeBack,
  replan: reload,
  stop: () => post("stop"),
  close: (button) => button.closest("dialog").close(),
};
// The second click of a double click may land on another button, or on the next copy's.
const REPEATABLE = ["play", "sound", "next-copy", "mode", "zoom-in", "zoom-out", "earlier", "later", "difference"];

document.addEventListener("click", (event) => {
  const { target, detail: clicks } = event;
  const button = target.closest("[data-action]");
  const film = card?.films.find(({ row }) => row.contains(target));
  if (film && getSelection().isCollapsed) {
    card.compareWith(film);
    $(".players").scrollIntoView({ block: "nearest" });
  }
  // After a click, Space should play or flip, and not press that button again.
  if (clicks && target.closest("#frames header")) $("#light-table").focus();
  else if (clicks) target.closest("button:not(.item)")?.blur();
  if (button && (clicks < 2 || REPEATABLE.includes(button.dataset.action))) {
    ACTIONS[button.dataset.action](button);
  }
});

document.addEventListener("keydown", (event) => {
  const [key, { target }, dialog] = [event.key.toLowerCase(), event, $("dialog[open]")];
  const altGraph = event.getModifierState("AltGraph");
  if (event.metaKey || ((event.ctrlKey || event.altKey) && !altGraph)) return;
  if (target.matches("#search")) return ["enter", "escape"].includes(key) && target.blur();
  if (key === " " && target.matches("button:not(.item), input, select, summary")) return;
  if (key.startsWith("arrow") && target.matches("select, input")) return;
  const act = dialog ? dialog.id === "frames" && frameKeys[key] : KEYS[key];
  if (!act) return;
  event.preventDefault();
  if (!(event.repeat && NOT_REPEATED.includes(key))) act();
});

window.addEventListener("unhandledrejection", (event) => {
  const error = event.reason;
  if (error instanceof TypeError) return; // a fault in this script belongs in the console
  event.preventDefault();
  if (!error.shown && !wasAborted(error)) toast(error.message, { failed: true });
});

poll();
reload();
