// Lets the user drag a rectangle over a picture. It is given as `x,y,width,height` in its pixels.

import { $, clamp, element, shape } from "./dom.js";

const SMALLEST = 8; // pixels

const dialog = $("#crop");
const svg = $("svg", dialog);
let size, box, corner, shade, done;

export async function chooseCrop(url, crop, onChosen) {
  const picture = element("img", { src: url });
  await picture.decode().catch(() => Promise.reject(new Error("This browser cannot show that picture.")));
  [size, done] = [[picture.naturalWidth, picture.naturalHeight], onChosen];
  svg.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  svg.replaceChildren();
  shape(svg, "image", { href: url, width: size[0], height: size[1] });
  shade = shape(svg, "path", { class: "shade" });
  select(crop?.split(",").map(Number));
  dialog.showModal();
}

function select(chosen) {
  box = chosen && Math.min(chosen[2], chosen[3]) >= SMALLEST ? chosen : null;
  const outline = ([x, y, width, height]) => `M${x} ${y}h${width}v${height}h${-width}z`;
  shade.setAttribute("d", box ? outline([0, 0, ...size]) + outline(box) : "");
  $("[data-action=crop-search]").disabled = !box;
}

function pixelAt({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
  return [x, y].map((value, axis) => Math.round(clamp(value, 0, size[axis])));
}

function finish(crop) {
  dialog.close();
  done(crop);
}

export const cropActions = {
  "crop-search": () => finish(box.join(",")),
  "crop-whole": () => finish(null),
};

svg.addEventListener("pointerdown", (event) => {
  event.preventDefault();
  svg.setPointerCapture(event.pointerId);
  corner = pixelAt(event);
});
svg.addEventListener("pointermove", (event) => {
  if (!svg.hasPointerCapture(event.pointerId)) return;
  const [[x0, y0], [x1, y1]] = [corner, pixelAt(event)];
  select([Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)]);
});
