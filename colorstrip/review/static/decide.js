// What each decision means for the card on screen.

import { card } from "./detail.js";
import { element, toast } from "./dom.js";
import { currentItem } from "./list.js";
import { go, place } from "./place.js";
import { save, undoLast, wasLast } from "./saving.js";

/** `effects` holds, by address, what changes in each film's state. */
function decide(body, message, effects) {
  const reversal = Object.fromEntries(
    card.films.filter((film) => effects[film.address]).map((film) => [film.address, card.state(film)]),
  );
  // A key that is pressed twice counts once. Any other must give U something to take back.
  const holds = ([address, effect]) => Object.keys(effect).every((name) => reversal[address][name] === effect[name]);
  if (wasLast(body) && Object.entries(effects).every(holds)) return;
  const where = { tab: place.tab, item: place.item, copy: place.copy, view: null };
  const item = currentItem();
  const wasDecided = item?.classList.contains("decided");
  item?.classList.add("decided");
  save("decisions", body, { message, effects, reversal, where }).then(
    (saved) => saved || item?.classList.toggle("decided", wasDecided),
  );
}

const isOpen = (...kinds) => kinds.includes(card?.kind) && !card.state(card.copy).parted;

export function keep(side) {
  if (!isOpen("duplicates")) return;
  const film = card.comparison.sides[side];
  decide({ action: "keep", file: film.address }, `Keeping ${film.name}.`, {
    [card.keep.address]: { keep: false },
    [film.address]: { keep: true, chosen: true, going: false },
  });
}

export function letGo(going) {
  if (!isOpen("duplicates")) return;
  const { address, name, pinned, remark } = card.copy;
  if (going && pinned && card.keep === card.films[0]) return toast(`${name} cannot go: ${remark}.`, { failed: true });
  const message = going ? `${name} will move when you clean up.` : `${name} is no longer let go.`;
  decide({ action: going ? "discard" : "spare", file: address }, message, {
    [address]: going ? { going, chosen: false } : { going },
  });
}

export function part() {
  if (!isOpen("duplicates", "shared")) return;
  const { keep, copy } = card;
  const body = { action: "distinct", file: keep.address, other: copy.address };
  decide(body, `${copy.name} will not be matched with ${keep.name} again.`, {
    [copy.address]: { parted: true },
  });
  if (keep === card.films[0]) card.nextCopy();
}

export async function takeBack(button) {
  const done = element("span", { className: "remark" }, "Taken back");
  button.replaceWith(done);
  const url = `take-back/${button.dataset.decision}`;
  if (!(await save(url, {}, { message: "Taken back.", where: { tab: "decisions" } }))) done.replaceWith(button);
}

/** `reload` fills the list again, for a decision that has no card. */
export async function undo(reload) {
  const { where, saved } = undoLast();
  if (where?.item) return go(where);
  if ((await saved) && place.tab === "decisions") reload();
}
