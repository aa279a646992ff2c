// Searching the library by a picture or a colour, and keeping the controls true to the results.

import { chooseCrop } from "./crop.js";
import { $, setText } from "./dom.js";
import { go, place } from "./place.js";

export const NO_SEARCH = { color: null, picture: null, by: null, crop: null };

const pictures = new Map(); // by the name that the address gives it; a reload forgets them

export const searchedPicture = () => pictures.get(place.picture);
export const isSearching = () => place.tab === "library" && Boolean(place.color || searchedPicture());

function search(terms) {
  const push = place.tab !== "library" || !isSearching();
  go({ tab: "library", ...NO_SEARCH, q: null, item: null, view: null, ...terms }, { push });
}

function searchPicture(file) {
  const picture = crypto.randomUUID().slice(0, 8);
  pictures.set(picture, { file, url: URL.createObjectURL(file) });
  search({ picture });
}

export function showSearch() {
  const [bar, picture] = [$("#query"), searchedPicture()];
  bar.hidden = !isSearching();
  if (bar.hidden) return;
  $("select[name=order][data-for=library]").value = "nearest";
  $("select", bar).value = place.by ?? "frame";
  for (const control of ["img", "select", "[data-action=crop]"]) $(control, bar).hidden = !picture;
  $("i", bar).hidden = Boolean(picture);
  if (picture) $("img", bar).src = picture.url;
  else $("i", bar).style.background = $("#color").value = place.color;
  const what = picture ? (place.crop ? "a part of this picture" : "this picture") : `${place.color}, by mean colour`;
  setText($("span", bar), `Nearest to ${what}`);
}

export const searchActions = {
  crop: () => chooseCrop(searchedPicture().url, place.crop, (crop) => go({ crop, item: null })),
  "end-search": () => go({ ...NO_SEARCH, item: null }, { push: true }),
};

// A picker reports no change when the same colour is picked again, so opening it searches too.
for (const type of ["click", "change"]) {
  $("#color").addEventListener(type, ({ target }) => search({ color: target.value, q: place.q }));
}
$("#picture").addEventListener("change", ({ target }) => {
  if (target.files.length) searchPicture(target.files[0]);
  target.value = "";
});
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("#drop").hidden = false;
});
$("#drop").addEventListener("dragleave", () => ($("#drop").hidden = true));
for (const type of ["drop", "paste"]) {
  document.addEventListener(type, (event) => {
    const [file] = (event.dataTransfer ?? event.clipboardData).files;
    $("#drop").hidden = true;
    if (!file) return;
    event.preventDefault();
    searchPicture(file);
  });
}
