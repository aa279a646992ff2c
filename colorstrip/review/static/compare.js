// Two players in step: the film at the head of a card, and one of its relatives.

import { $, $$, clamp, clock, setText } from "./dom.js";
import { drawOutlines, placementOf, sizeOf } from "./outlines.js";
import { Player } from "./player.js";
import { across, inside, nearest } from "./ranges.js";
import { Strips } from "./strips.js";

const DRIFT_TO_SEEK = 0.4; // seconds; less than this is made up by playing faster or slower

export class Comparison {
  #playing = false;
  #frame = 0;
  #lead = 0; // the side that the other follows
  moves = 0; // how often the pair or its time was changed
  found = null; // the pair of frames that a difference was found in, while they are on screen

  constructor(stage, pieceSeconds) {
    this.stage = stage;
    this.players = $$("figure", stage).map((figure) => new Player(figure, pieceSeconds));
    this.heard = this.players.length - 1;
    this.strips = new Strips($(".joined", stage), (side, share) =>
      this.jump(side, share * this.sides[side].duration),
    );
    $(".players", stage).addEventListener("click", () => this.togglePlay());
  }

  close() {
    this.moves += 1;
    cancelAnimationFrame(this.#frame);
    for (const player of this.players) player.close();
  }

  /** A film that is on screen already goes on playing. `headSide` is 1 if the head is on the right. */
  show(head, other, headSide) {
    const [before, swapped] = [this.sides, headSide !== this.headSide];
    Object.assign(this, { head, other, headSide, otherSide: other ? 1 - headSide : 0 });
    this.sides = other ? (headSide ? [other, head] : [head, other]) : [head];
    this.ranges = other?.ranges ?? [];
    const fresh = this.sides.map((film, side) => film.id !== before?.[side].id);
    this.sides.forEach((film, side) => {
      if (fresh[side]) this.players[side].load(film);
      $(".marks", this.players[side].figure).setAttribute("viewBox", `0 0 ${film.size.join(" ")}`);
    });
    const joins = this.ranges.map((range) => this.sides.map((_, side) => range[this.#role(side)]));
    this.strips.draw(this.sides, joins);
    if (fresh.includes(true)) this.jumpToRange(this.ranges[0]);
    else if (swapped) this.#outline(null);
    if (!before) this.#tick();
  }

  get sparse() {
    return this.sides.some((film) => film.sparse);
  }

  get otherTime() {
    return this.players[this.otherSide].time;
  }

  /** Go to a time in one side's film. That side then leads, and the other follows. */
  jump(side, time) {
    this.#lead = side;
    this.#outline(null);
    this.players[side].seek(time);
    this.players[1 - side]?.seek(this.#counterpart(time).time);
  }

  jumpToRange(range) {
    this.range = range;
    this.jump(this.otherSide, range ? inside(range.own, this.sparse) : 0);
  }

  /** Stop at two frames that the server has found, and outline what differs. */
  stopAt(found) {
    this.pause();
    this.#lead = this.otherSide;
    this.players[this.headSide].seek(found.times[0]);
    this.players[this.otherSide].seek(found.times[1]);
    this.#outline(found);
  }

  skip(seconds) {
    this.jump(this.#lead, this.players[this.#lead].time + seconds);
  }

  nextRange() {
    const { ranges } = this;
    if (ranges.length) this.jumpToRange(ranges[(ranges.indexOf(this.range) + 1) % ranges.length]);
  }

  /** The players drift a little as they run, so they are put on one frame again. */
  pause() {
    if (!this.#playing) return;
    this.#playing = false;
    this.players[this.#lead].run(0);
    this.skip(0);
  }

  togglePlay() {
    if (this.#playing) return this.pause();
    if (this.players[this.#lead].hasEnded) this.jump(this.#lead, 0);
    this.#outline(null);
    this.#playing = true;
  }

  hear(side = 1 - this.heard) {
    if (!this.other) return;
    this.heard = side;
    setText($("[data-action=sound]", this.stage), `Sound: ${["left", "right"][side]}`);
  }

  togglePreview() {
    const wanted = !this.players.every((player) => player.isPreview);
    for (const player of this.players) player.usePreview(wanted);
  }

  #role(side) {
    return side === this.headSide ? "head" : "own";
  }

  #counterpart(now) {
    const role = this.#role(this.#lead);
    this.range = nearest(this.ranges, role, now, this.range);
    return across(this.range, role, now);
  }

  #outline(found) {
    this.found = found;
    this.moves += 1;
    this.players.forEach(({ figure }, side) => {
      const [marks, size] = [$(".marks", figure), sizeOf(this.sides[side])];
      marks.replaceChildren();
      if (!found) return;
      drawOutlines(marks, found.boxes, side === this.headSide ? size.multiply(placementOf(found).inverse()) : size);
    });
  }

  #tick() {
    this.#frame = requestAnimationFrame(() => this.#tick());
    if (this.players[this.#lead].hasFailed && this.players[1 - this.#lead]?.hasFailed === false) {
      this.#lead = 1 - this.#lead;
    }
    const [leader, follower] = [this.players[this.#lead], this.players[1 - this.#lead]];
    if (leader.hasEnded || leader.hasFailed) this.#playing = false;
    const { time, rate, shared } = this.#counterpart(leader.time);
    const follows = follower && !follower.hasFailed && time > -0.1 && time < follower.film.duration;
    // Neither runs ahead while the other is still loading.
    const runs = this.#playing && leader.isReady && (!follows || follower.isReady);
    leader.run(runs ? 1 : 0);
    const behind = follows ? time - follower.time : 0;
    if (runs && Math.abs(behind) > DRIFT_TO_SEEK && !follower.hasEnded) follower.seek(time);
    follower?.run(runs && follows ? rate * (1 + clamp(behind, -0.2, 0.2)) : 0);
    this.players.forEach((player, side) => {
      player.video.muted = side !== this.heard && !this.players[this.heard].hasFailed;
      const apart = player === follower && !shared ? "Not shared footage" : "";
      setText($(".notice", player.figure), [player.notice, apart].filter(Boolean).join(" · "));
      setText($(".time", player.figure), clock(player.time));
      this.strips.point(side, player.time);
    });
    setText($("[data-action=play]", this.stage), this.#playing ? "Pause" : "Play");
  }
}
