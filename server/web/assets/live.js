// The list of sessions, and which of them is shown: the one named after the "#" of the address.
import { ask, fillList, fromTemplate, repeat, setState, setText } from "./parts.js";
import { SessionView } from "./session.js";

const byId = (id) => document.getElementById(id);
let shown = { name: "", view: null };
let after = "";

function show(name) {
  if (name !== shown.name) {
    shown.view?.close();
    shown = { name, view: name ? new SessionView(name, byId("session")) : null };
    document.title = name ? `${name} · Quarry` : "Quarry";
  }
  for (const link of byId("sessions").querySelectorAll("a")) {
    link.setAttribute("aria-current", link.hash === `#${name}`);
  }
}

function showEntry(entry, session) {
  entry.querySelector("a").href = `#${session.name}`;
  for (const key of ["name", "env", "steps"]) setText(entry.querySelector(`.${key}`), session[key]);
  setState(entry.querySelector(".state"), session.state);
}

async function followSessions() {
  const { sessions, next } = await ask("sessions", { after });
  fillList(byId("sessions"), sessions, () => fromTemplate("session-entry"), showEntry);
  byId("first-page").hidden = !after;
  byId("next-page").hidden = !next;
  byId("next-page").onclick = () => (after = next);

  // With none chosen, stay on the one shown for as long as it is there.
  const first = sessions.find(({ name }) => name === shown.name) ??
    sessions.find(({ state }) => state === "running") ?? sessions[0];
  show(location.hash.slice(1) || (first?.name ?? ""));
  byId("empty").hidden = Boolean(shown.name);
  return 1000;
}

byId("first-page").onclick = () => (after = "");
addEventListener("hashchange", () => show(location.hash.slice(1) || shown.name));
repeat(followSessions);
