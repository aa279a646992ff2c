// Draws the regions that differ. The server gives them in the copy's frame, from 0 to 1.

import { shape } from "./dom.js";

/** From the head's frame to the copy's. */
export const placementOf = ({ transform: [a, b, c, d, e, f] }) => new DOMMatrix([a, d, b, e, c, f]);

export const sizeOf = (film) => new DOMMatrix().scale(...film.size);

/** `matrix` takes the copy's frame to the coordinates of `parent`. */
export function drawOutlines(parent, boxes, matrix) {
  for (const [left, top, right, bottom] of boxes) {
    const corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
    const points = corners.map(([x, y]) => matrix.transformPoint({ x, y })).map(({ x, y }) => `${x},${y}`);
    for (const layer of ["halo", "line"]) {
      shape(parent, "polygon", { class: `outline ${layer}`, points: points.join(" ") });
    }
  }
}
