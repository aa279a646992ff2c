// The buttons for a pair's ranges and differences, and the way to the frames that show each.

import { $, $$, clock, element } from "./dom.js";
import { distance, inside, nearest } from "./ranges.js";
import { latestOnly, post } from "./server.js";

const LISTED = 6; // of each sort; the keys reach them all

const nextSignal = latestOnly();
const visited = new WeakMap(); // by comparison: the caption of the difference that was last shown

export function listJumps(comparison) {
  const jumps = $(".jumps", comparison.stage);
  if (!jumps) return;
  const { ranges, other } = comparison;
  const sights = other.sights.slice(0, LISTED).map((sight) => {
    if (!sight.at) return element("span", { className: "own" }, sight.caption);
    const onclick = () => showDifference(comparison, sight);
    return element("button", { className: "own", title: "Show this difference (D)", onclick }, sight.caption);
  });
  const matched = ranges.slice(0, LISTED).map((range) => {
    const onclick = () => comparison.jumpToRange(range);
    const span = range.own.map(clock).join("-");
    return element("button", { className: "shared", title: "Jump to this matched range (N)", onclick }, span);
  });
  const more = other.sights.length - sights.length + ranges.length - matched.length;
  jumps.replaceChildren(...sights, ...matched, more ? `and ${more} more` : "");
}

export function nextDifference(comparison, only = () => true) {
  const sights = comparison.other?.sights.filter((sight) => sight.at && only(sight)) ?? [];
  const last = sights.findIndex((sight) => nameOf(comparison, sight) === visited.get(comparison));
  return sights.length ? showDifference(comparison, sights[(last + 1) % sights.length]) : null;
}

/** The frames that are on screen, or those so many frames further on. */
export async function lookHere(comparison, frames = 0) {
  const { other, found } = comparison;
  if (found && !frames) return found;
  comparison.pause();
  const time = Math.max((found?.times[1] ?? comparison.otherTime) + frames / other.frameRate, 0);
  const local = ({ kind, at }) => ["footage", "overlay"].includes(kind) && at && !distance(at, time);
  return look(comparison, [time, time], other.sights.find(local));
}

const nameOf = (comparison, sight) => `${comparison.other.id} ${sight.caption}`;

async function showDifference(comparison, sight) {
  visited.set(comparison, nameOf(comparison, sight));
  const [start, end] = sight.at;
  const heard = sight.kind === "sound";
  if (heard) comparison.hear(comparison.otherSide);
  if (sight.seen) comparison.pause();
  comparison.jump(comparison.otherSide, heard ? start : sight.seen ? (start + end) / 2 : inside(sight.at));
  const readable = comparison.sides.every((film) => !film.unplayable);
  return sight.seen && readable ? look(comparison, sight.at, sight) : null;
}

async function look(comparison, span, sight) {
  const { head, other, stage } = comparison;
  const near = nearest(comparison.ranges, "own", (span[0] + span[1]) / 2, comparison.range);
  const asked = { head: head.address, copy: other.address, span, near, kind: sight?.kind ?? "" };
  const moves = comparison.moves;
  const screens = $$(".screen", stage);
  for (const screen of screens) screen.ariaBusy = "true";
  try {
    const found = { ...(await post("look", asked, { signal: nextSignal() })), sight };
    if (comparison.moves !== moves) return null; // the user has gone on meanwhile
    comparison.stopAt(found);
    return found;
  } finally {
    for (const screen of screens) screen.ariaBusy = null;
  }
}
