// What the list of sessions and the view of one have in common. Text goes in only as textContent.

export const fromTemplate = (id) => document.getElementById(id).content.cloneNode(true);

// Leaves equal text alone, so that it can be selected while the page updates.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setState(node, state) {
  setText(node, state);
  node.dataset.state = state;
}

// Gives `parent` one child for each item, keeping the children that it has.
export function fillList(parent, items, make, update) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  while (parent.children.length < items.length) parent.append(make());
  items.forEach((item, index) => update(parent.children[index], item));
}

export function fillTable(body, rows) {
  const maker = (tag) => () => document.createElement(tag);
  fillList(body, rows, maker("tr"), (row, cells) => fillList(row, cells, maker("td"), setText));
}

const BUSY = 503;

class Refusal extends Error {}

export async function ask(what, parameters, signal) {
  // From `location`, since a page opened as https://name:token@host may not fetch relative to that.
  const url = new URL(`api/${what}?${new URLSearchParams(parameters)}`, location.origin + location.pathname);
  let response, text;
  try {
    response = await fetch(url, { signal });
    text = await response.text();
  } catch {
    throw new Refusal("The server does not answer. The page goes on when it is back.");
  }
  if (response.ok) return JSON.parse(text);
  throw new Refusal(response.status === BUSY ? "" : text);
}

const troubles = new Map();

function noteTrouble(source, text) {
  text ? troubles.set(source, text) : troubles.delete(source);
  const banner = document.getElementById("trouble");
  banner.hidden = troubles.size === 0;
  setText(banner, troubles.values().next().value ?? "");
}

// Calls `step` until the signal aborts, resting for as many milliseconds as it returns. A hidden
// tab makes no calls.
export async function repeat(step, signal) {
  while (!signal?.aborted) {
    let rest = 1000;
    try {
      if (!document.hidden) rest = await step();
      noteTrouble(step, "");
    } catch (error) {
      if (!(error instanceof Refusal)) reportError(error);
      else if (!signal?.aborted) noteTrouble(step, error.message);
    }
    await new Promise((resume) => setTimeout(resume, rest));
  }
  noteTrouble(step, "");
}
