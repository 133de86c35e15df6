// One session: its figures, environment, curves, map, rules and seats.
import { ask, fillList, fillTable, fromTemplate, repeat, setState, setText } from "./parts.js";
import { fillFilm, paintScene } from "./scene.js";

const REST = { running: 200, stopped: 1000, curves: 1000, map: 500, frame: 33, boardFrame: 250, ending: 700 };

// Replaces a container's plots only when the new ones are drawn, so that nothing flickers.
async function showPlots(container, plots) {
  const draw = async ({ name, caption, spec }) => {
    const figure = fromTemplate("plot").firstElementChild;
    figure.dataset.name = name;
    figure.querySelector(".caption").textContent = caption;
    figure.querySelector("a").download = `${name}.svg`;
    (await drawPlot(figure, JSON.parse(spec))).finalize();
    return figure;
  };
  const figures = await Promise.all(plots.map(draw));
  for (const old of container.querySelectorAll("figure")) {
    URL.revokeObjectURL(old.querySelector("a").href);
    old.remove();
  }
  container.append(...figures);
}

export class SessionView {
  #name;
  #root = document.createElement("div");
  #stop = new AbortController();
  #session = null;
  #curvePoints = 0;
  #edition = "";
  #nextFilm = [];
  #film = [];
  #frame = 0;

  constructor(name, parent) {
    this.#name = name;
    this.#root.append(fromTemplate("session-view"));
    this.#root.hidden = true;
    parent.replaceChildren(this.#root);
    this.#start(this.#followSession);
  }

  close() {
    this.#stop.abort();
    this.#root.remove();
    showPlots(this.#root, []);
  }

  #part = (selector) => this.#root.querySelector(selector);
  #ask = (what, more) => ask(what, { name: this.#name, ...more }, this.#stop.signal);
  #start = (step) => repeat(step.bind(this), this.#stop.signal);
  #showsFilm = () => this.#nextFilm.length > 0 && this.#part(".show").value === "film";

  async #followSession() {
    const session = await this.#ask("session");
    const first = !this.#session;
    this.#session = session;
    this.#root.hidden = false;
    this.#showFigures(session);
    this.#showSeats(session.seats);
    if (!this.#showsFilm()) this.#showLiveScene(session.scene);
    if (first) [this.#followCurves, this.#followMap, this.#playFilm].forEach(this.#start);
    return session.state === "running" ? REST.running : REST.stopped;
  }

  #showFigures({ name, state, env, players, error, figures }) {
    setText(this.#part(".name"), name);
    setState(this.#part(".state"), state);
    setText(this.#part(".about"), `${env} · ${players}`);
    setText(this.#part(".error"), error);
    this.#part(".error").hidden = !error;
    const make = () => {
      const pair = document.createElement("div");
      pair.append(document.createElement("dt"), document.createElement("dd"));
      return pair;
    };
    fillList(this.#part(".figures"), figures, make, (pair, texts) =>
      texts.forEach((text, index) => setText(pair.children[index], text)));
  }

  #showSeats(seats) {
    const row = (seat) => [seat.name, seat.player, seat.link, seat.missed, seat.action, seat.observation];
    fillTable(this.#part(".seats tbody"), seats.map(row));
    const learners = seats.filter((seat) => seat.learns).map((seat) => seat.name);
    fillList(this.#part(".seat"), learners, () => new Option(), setText);
    this.#part(".seat").hidden = learners.length < 2;
    this.#part(".map").hidden = learners.length === 0;
  }

  #showLiveScene(scene) {
    this.#part(".stage").hidden = !scene;
    if (scene) paintScene(this.#part(".scene"), scene);
    setText(this.#part(".stage-note"), "The session as it stands.");
  }

  // An episode plays to its end before a newer one takes its place.
  #playFilm() {
    if (!this.#showsFilm()) return REST.running;
    if (this.#frame >= this.#film.length) [this.#film, this.#frame] = [this.#nextFilm, 0];
    const scene = this.#film[this.#frame];
    paintScene(this.#part(".scene"), scene);
    setText(this.#part(".stage-note"), `Step ${this.#frame} of a greedy episode.`);
    if (++this.#frame === this.#film.length) return REST.ending;
    return scene.cells ? REST.boardFrame : REST.frame;
  }

  async #followCurves() {
    const points = this.#session.curve_points;
    if (points !== this.#curvePoints) {
      const { plots } = await this.#ask("curves");
      await showPlots(this.#part(".curves"), plots);
      this.#curvePoints = points;
    }
    return REST.curves;
  }

  async #followMap() {
    const seat = this.#part(".seat").value;
    const { edition, map } = seat ? await this.#ask("map", { seat, has: this.#edition }) : {};
    if (!map) return REST.map;
    const { note, plots = [], rules = [], total_rules: total, film = [] } = map;
    await showPlots(this.#part(".map-plots"), plots);
    this.#edition = edition;
    setText(this.#part(".map-note"), note);
    fillTable(this.#part(".rules tbody"), rules);
    setText(this.#part(".rules-note"), `the ${rules.length} most used of ${total}`);
    this.#part(".rules").hidden = rules.length === 0;
    this.#nextFilm = fillFilm(film);
    this.#part(".show").hidden = film.length === 0;
    return REST.map;
  }
}
