// One film in one <video>. What the browser cannot play comes from the server instead, as a
// preview in short pieces.

const FIRST_FRAME_PATIENCE = 400; // ms

export class Player {
  #origin = null; // the browser's time for the first frame, once that is known
  #opened = 0;
  #piece = null; // the number of the loaded piece, or null for the file itself
  #fetchedAhead = null;
  #time = 0; // where to go once the source has loaded
  #failure = "";

  constructor(figure, pieceSeconds) {
    this.figure = figure;
    this.pieceSeconds = pieceSeconds;
    this.video = figure.querySelector("video");
    this.video.addEventListener("error", () => this.#fallBack());
    this.video.addEventListener("loadedmetadata", () => {
      if (!this.video.videoWidth) this.#fallBack(); // it knows the sound but not the picture
    });
    this.video.addEventListener("loadeddata", () => this.#awaitFirstFrame(this.#opened));
    this.video.addEventListener("ended", () => {
      if (this.#hasNextPiece) this.seek(this.#start + pieceSeconds);
    });
  }

  load(film) {
    this.film = film;
    this.#failure = film.unplayable;
    this.#time = 0;
    this.video.poster = film.thumbnail;
    this.#open(null);
  }

  close() {
    this.#opened += 1;
    this.#origin = null;
    this.video.removeAttribute("src");
    this.video.load();
  }

  get isPreview() {
    return this.#piece !== null;
  }

  get hasFailed() {
    return Boolean(this.#failure);
  }

  get isReady() {
    const { readyState, seeking } = this.video;
    return this.#origin !== null && readyState >= HTMLMediaElement.HAVE_CURRENT_DATA && !seeking;
  }

  get hasEnded() {
    return this.video.ended && !this.#hasNextPiece;
  }

  get notice() {
    if (this.#failure) return this.#failure;
    if (!this.isPreview) return "";
    return this.video.readyState ? "Preview" : "Making a preview…";
  }

  get time() {
    return this.#origin === null ? this.#time : this.#start + this.video.currentTime - this.#origin;
  }

  seek(time) {
    this.#time = Math.max(0, Math.min(time, this.film.duration - 0.01));
    if (this.isPreview && this.#pieceAt(this.#time) !== this.#piece) {
      this.#open(this.#pieceAt(this.#time));
    } else if (this.#origin !== null) {
      this.video.currentTime = this.#time - this.#start + this.#origin;
    }
  }

  /** Play at this rate, or pause at 0. Cheap enough to call for every frame. */
  run(rate) {
    if (!rate) return this.video.pause();
    if (Math.abs(this.video.playbackRate - rate) > 0.005) this.video.playbackRate = rate;
    if (this.video.paused && this.isReady && !this.video.ended) this.video.play().catch(() => {});
    if (this.#hasNextPiece && this.#fetchedAhead !== this.#source(this.#piece + 1)) {
      this.#fetchedAhead = this.#source(this.#piece + 1);
      fetch(this.#fetchedAhead, { method: "HEAD" }).catch(() => {});
    }
  }

  usePreview(wanted) {
    this.#time = this.time;
    this.#open(wanted ? this.#pieceAt(this.#time) : null);
  }

  get #start() {
    return (this.#piece ?? 0) * this.pieceSeconds;
  }

  get #hasNextPiece() {
    return this.isPreview && this.#start + this.pieceSeconds < this.film.duration - 0.1;
  }

  #pieceAt(time) {
    return Math.floor(time / this.pieceSeconds);
  }

  #source(piece) {
    return `media/${this.film.address}${piece === null ? "" : `/${piece}`}`;
  }

  #open(piece) {
    this.#piece = piece;
    this.close();
    if (this.film.unplayable) return;
    this.#failure = "";
    this.video.src = this.#source(piece);
    const opened = this.#opened;
    this.video.requestVideoFrameCallback?.((_, frame) => this.#begin(opened, frame.mediaTime));
  }

  /** A video that is out of sight may never report its first frame. */
  #awaitFirstFrame(opened) {
    setTimeout(() => {
      if (document.hidden) this.#awaitFirstFrame(opened);
      else this.#begin(opened, this.video.currentTime);
    }, FIRST_FRAME_PATIENCE);
  }

  /** Our times count from the first frame, which a file may put anywhere on its own clock. */
  #begin(opened, origin) {
    if (opened !== this.#opened || this.#origin !== null) return;
    // Browsers misjudge the length of some such files, and then cannot seek to their ends.
    const cutShort = this.video.duration < origin + this.film.duration - 0.5;
    if (cutShort && !this.isPreview) return this.usePreview(true);
    this.#origin = this.isPreview ? 0 : origin;
    this.seek(this.#time);
  }

  #fallBack() {
    if (!this.video.getAttribute("src")) return;
    if (this.isPreview) this.#failure = "No preview could be made.";
    else this.usePreview(true);
  }
}
