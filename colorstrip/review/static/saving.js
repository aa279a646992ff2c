// Decisions on their way to the store: saved one after another, and shown before they arrive.

import { toast } from "./dom.js";
import { post } from "./server.js";
import { poll } from "./status.js";

const STORAGE = `undo ${location.pathname}`;
const KEPT_UNDOS = 200;
const KEPT_PENDING = 500;

export const changes = new EventTarget();
const pending = []; // { effects, number }; the number comes once it is saved
const undos = JSON.parse(sessionStorage.getItem(STORAGE) ?? "[]"); // { number, body, reversal, where }
let queue = Promise.resolve();
let unsaved = 0;

/** By address, what each decision after the first `settled` does to a film's state. */
export const unsettled = (settled) =>
  pending.filter(({ number }) => !(number <= settled)).map(({ effects }) => effects);

export const wasLast = (body) => JSON.stringify(undos.at(-1)?.body) === JSON.stringify(body);

export const allSaved = () => queue;

/** `reversal` holds the effects of an undo, and `where` the place at which that shows. */
export function save(url, body, { message, effects = {}, reversal = {}, where }) {
  const undo = { body, reversal, where };
  undos.push(undo);
  toast(message, { undo: true });
  return send(effects, async () => {
    try {
      return (undo.number = (await post(url, body, { keepalive: true })).number);
    } catch (error) {
      if (undos.includes(undo)) undos.splice(undos.indexOf(undo), 1);
      throw error;
    }
  });
}

/** Gives the place of the decision, and a promise that the undo is saved. */
export function undoLast() {
  const undo = undos.pop();
  toast(undo ? "Taken back." : "There is nothing to undo.");
  if (!undo) return {};
  const saved = send(undo.reversal, async () => {
    if (!undo.number) return 0; // it was refused in the first place
    try {
      return (await post(`undo/${undo.number}`, {}, { keepalive: true })).number;
    } catch (error) {
      if (!error.status) undos.push(undo);
      throw error;
    }
  });
  return { where: undo.where, saved };
}

function send(effects, request) {
  const decision = { effects };
  pending.push(decision);
  pending.splice(0, pending.length - KEPT_PENDING);
  unsaved += 1;
  changes.dispatchEvent(new Event("decide"));
  queue = queue.then(async () => {
    try {
      decision.number = await request();
    } catch (error) {
      decision.number = 0;
      toast(`Not saved. ${error.message}`, { failed: true });
    }
    unsaved -= 1;
    sessionStorage.setItem(STORAGE, JSON.stringify(undos.filter((undo) => undo.number).slice(-KEPT_UNDOS)));
    changes.dispatchEvent(new Event("decide"));
    poll();
    return decision.number > 0;
  });
  return queue;
}

window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
