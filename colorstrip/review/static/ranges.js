// The arithmetic of matched ranges. A range has a span in the `head` and one in the other film,
// its `own`, and takes the head's times to the other's by `rate` and `offset`.

import { clamp } from "./dom.js";

const INSET = { dense: 1, sparse: 12 }; // seconds by which a match may misplace a range's start

export const distance = ([start, end], time) => Math.max(start - time, time - end, 0);

/** A time that surely lies in the span, even if its ends are a little out. */
export function inside([start, end], sparse) {
  return start + Math.min((end - start) / 2, sparse ? INSET.sparse : INSET.dense);
}

/** Of ranges that are as near, such as two showings of one clip, the `current` one stays. */
export function nearest(ranges, role, time, current) {
  const candidates = ranges.includes(current) ? [current, ...ranges] : ranges;
  const nearer = (best, range) =>
    distance(range[role], time) < distance(best[role], time) ? range : best;
  return candidates.length ? candidates.reduce(nearer) : null;
}

/** From a time in the film that has this role: the other film's time and speed. */
export function across(range, role, time) {
  if (!range) return { time, rate: 1, shared: true };
  const shared = distance(range[role], time) < 0.25;
  const [there, rate] =
    role === "head"
      ? [time * range.rate + range.offset, range.rate]
      : [(time - range.offset) / range.rate, 1 / range.rate];
  return { time: there, rate: clamp(rate, 0.125, 8), shared };
}
