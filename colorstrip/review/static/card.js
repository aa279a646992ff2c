// The card on screen: its films, the pair that is being compared, and what is decided about them.

import { Comparison } from "./compare.js";
import { listJumps } from "./differences.js";
import { $, $$, element, reveal, setText } from "./dom.js";

export class Card {
  #source = {}; // by part: its HTML as the server last sent it

  /** `unsettled` gives the decisions that a card of that age does not show yet. */
  constructor(article, wantedCopy, unsettled) {
    Object.assign(this, { article, unsettled, kind: article.dataset.kind });
    this.comparison = new Comparison($(".stage", article), Number(article.dataset.pieceSeconds));
    this.#read();
    const others = this.films.slice(1);
    this.#compare(others.find((film) => film.id === wantedCopy) ?? others[0], 0);
  }

  /** Take in the server's newer card. The two films on screen stay on their sides. */
  update(article) {
    const { sides, other, head, headSide } = this.comparison;
    this.article.toggleAttribute("data-dissolved", "dissolved" in article.dataset);
    this.article.dataset.settled = article.dataset.settled;
    const changed = ["header", ".rows"].filter((part) => $(part, article).outerHTML !== this.#source[part]);
    if (!changed.length) return this.paint();
    const scrolled = $(".rows", this.article).scrollTop;
    for (const part of ["header", ".rows"]) $(part, this.article).replaceWith($(part, article));
    this.#read();
    $(".rows", this.article).scrollTop = scrolled;
    const [newHead, ...others] = this.films;
    const find = (old) => others.find((film) => film.id === old?.id);
    const compared = find(other) ?? find(head) ?? others[0];
    const [headWas, otherWas] = [newHead, compared].map((film) => sides.findIndex(({ id }) => id === film?.id));
    this.#compare(compared, headWas >= 0 ? headWas : otherWas >= 0 ? 1 - otherWas : headSide);
  }

  compareWith(film) {
    if (film === this.films[0] || film === this.comparison.other) return;
    this.#compare(film, this.comparison.headSide);
    reveal(film.row, $(".rows", this.article));
  }

  nextCopy() {
    const at = this.films.indexOf(this.comparison.other);
    const later = [...this.films.slice(at + 1), ...this.films.slice(1, at)];
    const next = later.find((film) => !this.state(film).parted);
    if (next) this.compareWith(next);
  }

  /** What is decided about a film, including what the server has not yet taken into account. */
  state(film) {
    const [{ chosen, going }, parted] = [film, "dissolved" in this.article.dataset && film !== this.films[0]];
    const state = { keep: film === this.films[0], chosen, going, parted };
    for (const effects of this.unsettled(Number(this.article.dataset.settled))) {
      Object.assign(state, effects[film.address]);
    }
    return state;
  }

  get keep() {
    return this.films.find((film) => this.state(film).keep) ?? this.films[0];
  }

  /** The one on screen that is not the keep. */
  get copy() {
    const { head, other } = this.comparison;
    return other === this.keep ? head : other;
  }

  paint() {
    const { sides, players, other } = this.comparison;
    const stale = this.keep !== this.films[0];
    for (const film of this.films) {
      const { keep, going, parted } = this.state(film);
      const badge = (kind, text) => element("span", { className: `badge ${kind}` }, text);
      let role = film.badge.cloneNode(true);
      if (parted) role = badge("distinct", "parted");
      else if (keep && this.kind === "duplicates") role = badge("keep", "keep");
      else if (going) role = badge("discard", "let go");
      else if (stale && film === this.films[0]) role = badge("", "copy");
      $(".role", film.row).replaceChildren(role);
      film.row.classList.toggle("compared", film === other);
    }
    players.forEach(({ figure }, side) => $(".name", figure).replaceWith($(".name", sides[side].row).cloneNode(true)));
    $$(".verdict", this.article).forEach((box, side) => this.#paintVerdict(box, sides[side], stale));
  }

  #paintVerdict(box, film, stale) {
    const { keep, chosen, going, parted } = this.state(film);
    const [grouped, isCopy] = [this.kind === "duplicates", film === this.copy && !parted];
    let [kind, title, remark] = [...(film.verdict ?? ["", ""]), film.remark];
    if (parted) [kind, title, remark] = ["", grouped ? "Not a duplicate" : "Not a match", ""];
    else if (grouped && keep && this.state(this.copy).parted) [kind, title, remark] = ["", "", ""];
    else if (grouped && keep) [kind, title, remark] = ["keep", chosen ? "Your choice" : "The keep", chosen ? "" : remark];
    else if (going) [kind, title] = ["discard", "You let it go"];
    else if (stale) [kind, title] = ["unchecked", "Comparing with the new keep…"];
    else if (!grouped && !keep) remark ||= $(".ranges", film.row)?.firstElementChild.textContent ?? "";
    box.dataset.verdict = kind;
    setText($("b", box), title);
    setText($(".remark", box), stale ? "" : remark);
    const offered = {
      keep: !this.state(this.copy).parted,
      discard: isCopy && !going && (stale || !film.pinned),
      spare: isCopy && going,
      distinct: isCopy,
      prove: isCopy && film.checkable && !stale && !going,
    };
    for (const button of $$("[data-action]", box)) button.hidden = !offered[button.dataset.action];
    $("[data-action=keep]", box)?.setAttribute("aria-pressed", keep && chosen);
  }

  #read() {
    for (const part of ["header", ".rows"]) this.#source[part] = $(part, this.article).outerHTML;
    this.films = $$(".row", this.article).map((row) => ({
      ...JSON.parse(row.dataset.film),
      row,
      name: $(".name bdi", row).textContent,
      badge: $(".role", row).firstElementChild ?? document.createTextNode(""),
      thumbnail: $("img.thumbnail", row)?.src ?? "",
      strip: $("image", row)?.getAttribute("href") ?? "",
    }));
    for (const gap of $$(".gap", this.article)) {
      this.films.slice(1).find((film) => film.ranges[0].head[0] > gap.dataset.start)?.row.before(gap);
    }
  }

  #compare(other, headSide) {
    const { article, comparison, films } = this;
    comparison.show(films[0], other, headSide);
    article.classList.toggle("flipped", headSide === 1);
    $(".comparison", article).replaceChildren((other && $("template", other.row)?.content.cloneNode(true)) ?? "");
    if (other) {
      const next = $("[data-action=next-copy]", article);
      next.hidden = films.length < 3;
      setText($("span", next), `${films.indexOf(other)} of ${films.length - 1}`);
    }
    listJumps(comparison);
    this.paint();
    article.dispatchEvent(new CustomEvent("compare", { bubbles: true, detail: other }));
  }
}
