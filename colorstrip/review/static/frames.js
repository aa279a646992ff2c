// The two frames at full size, to flip or wipe between. The copy's pixels are the coordinates.

import { lookHere, nextDifference } from "./differences.js";
import { $, $$, clock, setText, shape } from "./dom.js";
import { drawOutlines, placementOf, sizeOf } from "./outlines.js";
import { Zoom } from "./zoom.js";

const dialog = $("#frames");
const table = $("#light-table");
const layers = $$(".layer", table);
const zoom = new Zoom(table, $$("svg", table), flip, (scale) =>
  setText($("#zoom"), `${Math.round(100 * scale * pixelScale)}%`),
);
let comparison, found;
let pixelScale = 1; // of the copy's pixels, for each of the sharper file's

export async function openFrames(compared) {
  if (!compared?.other || !$("[data-action=frames]", compared.stage)) return;
  const frames = await lookHere(compared);
  if (!frames) return;
  comparison = compared;
  dialog.showModal();
  table.dataset.showing = comparison.otherSide;
  setMode(table.dataset.mode ?? "flip");
  $("#next-difference").hidden = !comparison.other.sights.some((sight) => sight.seen);
  show(frames, true);
}

function show(frames, anew) {
  if (!frames || !dialog.open) return;
  found = frames;
  const { kind, caption } = found.sight ?? {};
  setText($("#frames-title"), caption ?? "The same moment in both");
  if (anew) $("#lined-up").checked = kind !== "mirror";
  draw(anew);
}

function draw(fit) {
  const { head, other, headSide, sides } = comparison;
  const copyFrame = sizeOf(other);
  const contained = Math.min(other.size[0] / head.size[0], other.size[1] / head.size[1]);
  const margins = other.size.map((side, axis) => (side - contained * head.size[axis]) / 2);
  const headFrame = $("#lined-up").checked
    ? copyFrame.multiply(placementOf(found))
    : new DOMMatrix().translate(...margins).scale(contained).multiply(sizeOf(head));
  pixelScale = Math.min(Math.hypot(headFrame.a, headFrame.b) / head.size[0], 1);
  layers.forEach((layer, side) => {
    const [film, isHead, svg] = [sides[side], side === headSide, $("svg", layer)];
    const time = found.times[isHead ? 0 : 1];
    const caption = `${film.name} at ${clock(time)}`;
    svg.replaceChildren();
    const image = shape(svg, "image", {
      href: `still/${film.address}?time=${time}`,
      width: film.size[0],
      height: film.size[1],
      transform: (isHead ? headFrame : copyFrame).multiply(sizeOf(film).inverse()).toString(),
    });
    setText($(".notice", layer), `${caption} · loading…`);
    image.addEventListener("load", () => image.isConnected && setText($(".notice", layer), caption));
    image.addEventListener("error", () => setText($(".notice", layer), `${film.name} cannot be read`));
    if ($("#outlined").checked) drawOutlines(svg, found.boxes, copyFrame);
  });
  if (fit) zoom.fit([copyFrame, headFrame]);
}

function setMode(mode) {
  table.dataset.mode = mode;
  for (const button of $$("[data-mode]", $("header", dialog))) {
    button.ariaPressed = String(button.dataset.mode === mode);
  }
  zoom.refit();
}

function flip() {
  if (table.dataset.mode === "flip") table.dataset.showing = 1 - table.dataset.showing;
}

const step = async (frames) => show(await lookHere(comparison, frames), false);

export const frameActions = {
  mode: (button) => setMode(button.dataset.mode),
  "zoom-in": () => zoom.by(2),
  "zoom-out": () => zoom.by(0.5),
  "zoom-fit": () => zoom.toggle(1 / pixelScale),
  earlier: () => step(-1),
  later: () => step(1),
  difference: async () => show(await nextDifference(comparison, (sight) => sight.seen), true),
};

export const frameKeys = {
  " ": () => (table.dataset.mode === "flip" ? flip() : setMode("flip")),
  w: () => setMode(table.dataset.mode === "wipe" ? "flip" : "wipe"),
  f: () => dialog.close(),
  d: frameActions.difference,
  "+": frameActions["zoom-in"],
  "=": frameActions["zoom-in"],
  "-": frameActions["zoom-out"],
  0: frameActions["zoom-fit"],
  arrowleft: frameActions.earlier,
  arrowright: frameActions.later,
};

$("#outlined").addEventListener("change", () => draw(false));
$("#lined-up").addEventListener("change", () => draw(true));
$("#wipe").addEventListener("input", ({ target }) => table.style.setProperty("--wipe", `${target.value}%`));
