// Makes the screen agree with the address, and with what the server has learned since.

import { card, closeDetail, loadDetail, refreshDetail } from "./detail.js";
import { $, $$ } from "./dom.js";
import * as list from "./list.js";
import { go, moves, place, record, termsOf } from "./place.js";
import { leavePlan, loadPlan, markOutdatedPlan } from "./plan.js";
import { allSaved, changes } from "./saving.js";
import { NO_SEARCH, isSearching, searchedPicture, showSearch } from "./search.js";
import { news, status } from "./status.js";

const LIST_TERMS = ["q", "show", "order", "also", ...Object.keys(NO_SEARCH)];
const NOTHING = {
  duplicates: "No duplicates.",
  shared: "No clips or overlaps.",
  families: "No families.",
  library: "No films.",
  errors: "Every file could be read.",
  decisions: "Nothing has been decided yet.",
  plan: "There are no copies to clear away.",
};
const TYPING_PAUSE = 120; // ms

export let listed = Promise.resolve();

export function reload() {
  showControls();
  const loading = loadList();
  listed = loading.catch(() => {});
  return loading;
}

async function loadList() {
  const { tab, q, show, item } = place;
  const terms = termsOf(place, LIST_TERMS);
  if (tab === "plan") {
    list.clear();
    terms.set("digest", await loadPlan(reload));
  } else {
    leavePlan();
  }
  if (tab === "decisions") await allSaved();
  if (tab !== place.tab) return;
  const picture = searchedPicture();
  const source = {
    url: `list/${tab}?${terms}`,
    options: picture && { method: "POST", body: picture.file },
    nothing: q || (show && show !== "all") || isSearching() ? "Nothing matches." : NOTHING[tab],
    again: reload,
  };
  const found = await list.fill(source, item);
  const stays = found && "wanted" in found.dataset;
  record({ item: found?.dataset.key, ...(!stays && { copy: null, view: null, film: null }) });
  open(found);
}

function open(item) {
  list.mark(item);
  loadDetail(Number(item?.dataset.time));
}

export function select(item) {
  if (item && item !== list.currentItem()) go({ item: item.dataset.key, copy: null, view: null, film: null });
}

function showControls() {
  const { tab } = place;
  document.body.dataset.tab = tab;
  for (const link of $$("#tabs a")) link.ariaCurrent = link.dataset.tab === tab ? "page" : null;
  for (const control of $$("[data-for]")) control.hidden = control.dataset.for !== tab;
  for (const control of $$(`select[data-for=${tab}]`)) {
    control.value = place[control.name] ?? control.options[0].value;
  }
  if ($("#search").value !== (place.q ?? "")) $("#search").value = place.q ?? "";
  showSearch();
}

moves.addEventListener("move", ({ detail: before }) => {
  const differs = (name) => (place[name] ?? "") !== (before[name] ?? "");
  if (differs("tab")) {
    list.clear();
    closeDetail();
    $("#outcome").hidden = true;
  }
  const item = list.itemAt(place.item);
  if (["tab", ...LIST_TERMS].some(differs) || (differs("item") && !item)) reload();
  else if (["item", "view", "film"].some(differs)) open(item);
});

news.addEventListener("change", ({ detail: before }) => {
  if (status.epoch !== before.epoch) return reload();
  markOutdatedPlan();
  if (status.revision !== before.revision) Promise.all([list.catchUp(), refreshDetail()]);
});
news.addEventListener("reconnect", () => {
  for (const button of $$(".retry")) button.click();
  list.catchUp();
  refreshDetail();
});
changes.addEventListener("decide", () => card?.paint());

let typing;
function searchWords() {
  clearTimeout(typing);
  if ($("#search").value !== (place.q ?? "")) go({ q: $("#search").value });
}
$("#search").addEventListener("change", searchWords);
$("#search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(searchWords, TYPING_PAUSE);
});
for (const control of $$("#side select")) {
  const ends = control.name === "order" ? NO_SEARCH : {};
  control.addEventListener("change", () =>
    go({ ...ends, [control.name]: control.value, q: $("#search").value, item: null }),
  );
}
$("#list").addEventListener("click", ({ target }) => select(target.closest(".item")));
