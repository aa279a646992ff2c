// The colour strips of the two films, one above the other, with their matched ranges joined.

import { shape } from "./dom.js";

const HEIGHT = 76;
const STRIP_HEIGHT = 24;
const STRIP_TOPS = [2, HEIGHT - 2 - STRIP_HEIGHT];

export class Strips {
  #side = 0;

  /** `onScrub` gets a side and a share of its film. */
  constructor(svg, onScrub) {
    this.svg = svg;
    const scrub = (event) => {
      if (!(event.buttons & 1)) return;
      const box = svg.getBoundingClientRect();
      if (event.type === "pointerdown") {
        svg.setPointerCapture(event.pointerId);
        this.#side = this.films[1] && event.clientY > box.top + box.height / 2 ? 1 : 0;
      }
      onScrub(this.#side, (event.clientX - box.left) / box.width);
    };
    svg.addEventListener("pointerdown", scrub);
    svg.addEventListener("pointermove", scrub);
  }

  /** Each of `joins` holds a span for each film. */
  draw(films, joins) {
    this.films = films;
    this.svg.replaceChildren();
    const [top, bottom] = [STRIP_TOPS[0] + STRIP_HEIGHT + 2, STRIP_TOPS[1] - 2];
    const middle = (top + bottom) / 2;
    const ribbons = shape(this.svg, "svg", { viewBox: `0 0 100 ${HEIGHT}`, preserveAspectRatio: "none" });
    for (const spans of joins) {
      const [a0, a1, b0, b1] = spans.flatMap((span, side) => span.map((time) => this.#x(side, time)));
      shape(ribbons, "path", {
        class: "ribbon",
        d: `M${a0} ${top} C${a0} ${middle} ${b0} ${middle} ${b0} ${bottom} H${b1}
            C${b1} ${middle} ${a1} ${middle} ${a1} ${top} Z`,
      });
    }
    this.heads = films.map((film, side) => {
      const place = { y: STRIP_TOPS[side], height: STRIP_HEIGHT };
      shape(this.svg, "image", { ...place, width: "100%", href: film.strip, preserveAspectRatio: "none" });
      for (const [start, end] of film.own) {
        const width = `${Math.max(this.#x(side, end - start), 0.4)}%`;
        const y = side ? bottom - 4 : top;
        shape(this.svg, "rect", { class: "own", x: `${this.#x(side, start)}%`, y, width, height: 4 });
      }
      return shape(this.svg, "rect", { class: "head", y: place.y - 2, width: 3, height: STRIP_HEIGHT + 4, rx: 1 });
    });
  }

  point(side, time) {
    const x = `${this.#x(side, time)}%`;
    if (this.heads[side].getAttribute("x") !== x) this.heads[side].setAttribute("x", x);
  }

  #x(side, time) {
    return (100 * time) / (this.films[side].duration || 1);
  }
}
