// Small helpers for elements. All HTML comes from the server, already escaped; the rest is text.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export function shape(parent, name, attributes = {}) {
  const made = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  return parent.appendChild(made);
}

export function setText(target, text) {
  if (target && target.textContent !== text) target.textContent = text;
}

export const note = (text) => element("p", { className: "note" }, text);

/** A note on what went wrong, with a way to go on. */
export function failure(error, retry) {
  const button = element("button", { className: "retry", onclick: retry }, "Try again");
  return element("p", { className: "note" }, error.message, " ", button);
}

/** Scroll only this pane, and not the page around it, until the child shows. */
export function reveal(child, pane) {
  const [inner, outer] = [child.getBoundingClientRect(), pane.getBoundingClientRect()];
  pane.scrollTop += Math.min(inner.top - outer.top, Math.max(inner.bottom - outer.bottom, 0));
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export function clock(seconds) {
  const tenths = Math.max(Math.round(seconds * 10), 0);
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const rest = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

let toastTimer;

export function toast(text, { undo = false, failed = false } = {}) {
  const box = $("#toast");
  setText($("span", box), text);
  $("button", box).hidden = !undo;
  box.classList.toggle("failed", failed);
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), failed ? 15000 : 6000);
}
