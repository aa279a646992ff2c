// Zooms and pans several drawings as one, by the wheel and by dragging.

import { clamp } from "./dom.js";

const MAX_SCALE = 32; // screen pixels for each unit
const SHARP_FROM = 3; // scale from which pixels are shown as squares
const DRAG = 4; // pixels, under which a drag is a click

export class Zoom {
  #bounds = new DOMRect(0, 0, 1, 1);
  #centre = { x: 0, y: 0 };
  #scale = 1;
  #fitted = true;

  constructor(surface, drawings, onClick, onZoom) {
    Object.assign(this, { surface, drawings, onZoom });
    let last, travelled;
    surface.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.by(2 ** (-clamp(event.deltaY * (event.deltaMode ? 30 : 1), -120, 120) / 240), event);
    });
    surface.addEventListener("pointerdown", (event) => {
      if (event.target.matches("input")) return;
      surface.setPointerCapture(event.pointerId);
      [last, travelled] = [event, 0];
    });
    surface.addEventListener("pointermove", (event) => {
      if (!last) return;
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      [last, travelled] = [event, travelled + Math.hypot(dx, dy)];
      this.#centre = { x: this.#centre.x - dx / this.#scale, y: this.#centre.y - dy / this.#scale };
      this.#apply();
    });
    surface.addEventListener("pointerup", () => {
      if (last && travelled < DRAG) onClick();
      last = null;
    });
    surface.addEventListener("pointercancel", () => (last = null));
    new ResizeObserver(() => this.refit()).observe(drawings[0].parentElement);
  }

  /** Show all of these frames, each given by the matrix that places a unit square. */
  fit(frames) {
    const corners = frames.flatMap((frame) =>
      [[0, 0], [1, 0], [0, 1], [1, 1]].map(([x, y]) => frame.transformPoint({ x, y })),
    );
    const [xs, ys] = [corners.map(({ x }) => x), corners.map(({ y }) => y)];
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    this.#bounds = new DOMRect(left, top, Math.max(...xs) - left, Math.max(...ys) - top);
    this.#fitted = true;
    this.refit();
  }

  refit() {
    if (this.#fitted) {
      const { x, y, width, height } = this.#bounds;
      [this.#centre, this.#scale] = [{ x: x + width / 2, y: y + height / 2 }, this.#fitting];
    }
    this.#apply();
  }

  /** Between fitting the window and this scale. */
  toggle(scale) {
    this.#fitted = !this.#fitted;
    this.#scale = scale;
    this.refit();
  }

  /** The point under the pointer stays where it is. */
  by(factor, pointer) {
    const scale = clamp(this.#scale * factor, Math.min(this.#fitting, 1), MAX_SCALE);
    const box = pointer?.target.closest(".layer")?.getBoundingClientRect();
    if (box) {
      const shift = 1 / this.#scale - 1 / scale;
      this.#centre.x += (pointer.clientX - box.x - box.width / 2) * shift;
      this.#centre.y += (pointer.clientY - box.y - box.height / 2) * shift;
    }
    [this.#scale, this.#fitted] = [scale, false];
    this.#apply();
  }

  get #window() {
    return this.drawings[0].getBoundingClientRect();
  }

  get #fitting() {
    return Math.min(this.#window.width / this.#bounds.width, this.#window.height / this.#bounds.height) || 1;
  }

  #apply() {
    const [width, height] = [this.#window.width / this.#scale, this.#window.height / this.#scale];
    const { left, right, top, bottom } = this.#bounds;
    const within = (centre, size, start, end) =>
      size >= end - start ? (start + end) / 2 : clamp(centre, start + size / 2, end - size / 2);
    const [x, y] = [within(this.#centre.x, width, left, right), within(this.#centre.y, height, top, bottom)];
    this.#centre = { x, y };
    for (const drawing of this.drawings) {
      drawing.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
    }
    this.surface.classList.toggle("sharp", this.#scale >= SHARP_FROM && !this.#fitted);
    this.onZoom(this.#scale);
  }
}
