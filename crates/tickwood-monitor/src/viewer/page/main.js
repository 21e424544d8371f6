// Starts the page, and has the bar at the top and the keys.

import { fit, reveal, showStart, zoom } from "./camera.js";
import { byId, fileName, html, setIcon, svg } from "./dom.js";
import { announce, changes, choices, model, rearrange, select, toggleEdit, toggleFold } from "./model.js";
import "./panel.js";
import { actions, poll } from "./transport.js";
import { boxes } from "./tree.js";

const revealSelected = () => boxes.has(model.selected) && reveal(boxes.get(model.selected));

/** @type {(node: ?number) => Promise<void>} */
const jumpTo = (node) => select(node).then(revealSelected);

/** @type {(steps: number) => void} */
function selectNeighbour(steps) {
  const all = model.layout.boxes;
  const at = all.findIndex((box) => box.node === model.selected);
  jumpTo(all[at < 0 ? 0 : at + steps]?.node ?? model.selected);
}

/** @type {(answer: string) => void} */
function choose(answer) {
  choices(model.selected).filter((choice) => choice.answer.answer === answer).forEach(toggleEdit);
}

const isFollowing = () => byId("follow").getAttribute("aria-pressed") === "true";

const tools = {
  fit,
  turn: () => rearrange(model.layout.direction === "down" ? "right" : "down").then(showStart),
  fold() {
    const calls = model.tree.nodes.flatMap((node, at) => (node.kind === "SubTree" ? [at] : []));
    model.folded = new Set(model.folded.size ? [] : calls);
    rearrange().then(showStart);
  },
  follow: () => byId("follow").setAttribute("aria-pressed", !isFollowing()),
  theme() {
    const theme = document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    localStorage.theme = document.documentElement.dataset.theme = theme === "dark" ? "light" : "dark";
  },
};

/** @type {Record<string, (event: KeyboardEvent) => unknown>} */
const keys = {
  ArrowRight: (event) => (event.shiftKey ? actions.later() : actions.step()),
  ArrowLeft: (event) => (event.shiftKey ? actions.earlier() : actions.back()),
  ArrowDown: () => selectNeighbour(1),
  ArrowUp: () => selectNeighbour(-1),
  Home: actions.first,
  End: actions.last,
  Enter: () => model.selected !== null && toggleFold(model.selected),
  " ": actions.play,
  "/": () => byId("search").select(),
  "?": () => byId("keys").togglePopover(),
  "+": () => zoom(1.3),
  "=": () => zoom(1.3),
  "-": () => zoom(1 / 1.3),
  0: fit,
  s: () => choose("SUCCESS"),
  f: () => choose("FAILURE"),
  r: () => choose("RUNNING"),
  h: actions.halt,
  d: tools.turn,
  x: tools.fold,
  w: tools.follow,
  t: tools.theme,
};

addEventListener("keydown", (event) => {
  if (event.key === "Escape") return void (event.target.matches("input") ? event.target.blur() : select(null));
  const isForControl = event.target.matches("input, select") || (event.target.matches("button") && ["Enter", " "].includes(event.key));
  const action = keys[event.key] ?? keys[event.key.toLowerCase()];
  if (!action || isForControl || event.ctrlKey || event.metaKey || event.altKey || !model.state) return;
  event.preventDefault();
  action(event);
});

// After a click, Space still plays and does not press that button again.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
byId("speed").addEventListener("change", () => byId("speed").blur());

function search() {
  const wanted = byId("search").value.trim().toLowerCase();
  const isMatch = ({ name, type }, /** @type {number} */ at) => `${name}\n${type}`.toLowerCase().includes(wanted) || wanted === `#${at + 1}`;
  model.matches = new Set(wanted ? model.tree.nodes.flatMap((node, at) => (isMatch(node, at) ? [at] : [])) : []);
  byId("matches").textContent = wanted && model.matches.size;
  announce("selection");
}

byId("search").addEventListener("input", search);
byId("search").addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
  const found = [...model.matches];
  if (event.key !== "Enter" || event.isComposing || !found.length) return;
  const from = model.selected ?? -1;
  jumpTo(event.shiftKey ? (found.findLast((node) => node < from) ?? found.at(-1)) : (found.find((node) => node > from) ?? found[0]));
});

let hasShownTree = false;

changes.addEventListener("tree", () => {
  if (!hasShownTree) showStart();
  hasShownTree = model.tree.nodes.length > 0;
  search();
});

/** The deepest of the first running nodes, when the view last moved for one. @type {number | undefined} */
let followed;

function follow() {
  const running = model.state.frame.nodes.filter((look) => look.running && boxes.has(look.node)).map((look) => look.node);
  const node = running.find((node, at) => model.tree.nodes[running[at + 1]]?.parent !== node);
  if (node !== undefined && node !== followed && isFollowing()) reveal(boxes.get(node), false);
  followed = node;
}

changes.addEventListener("state", () => {
  const notice = model.isAway ? "The viewer has stopped. This page goes on when it is back." : model.state.notice;
  if (byId("notice").textContent !== (notice ?? "")) Object.assign(byId("notice"), { textContent: notice, hidden: !notice });
  if (!model.state) return;
  const { title, mode } = model.state;
  document.title = `${fileName(title)} · Tickwood`;
  Object.assign(byId("title"), { textContent: fileName(title), title });
  byId("mode").textContent = document.body.dataset.mode = mode;
  follow();
});

changes.addEventListener("jump", revealSelected);
changes.addEventListener("drag", () => byId("follow").setAttribute("aria-pressed", false));

for (const button of document.querySelectorAll("[data-icon]")) {
  setIcon(button, button.dataset.icon);
  button.setAttribute("aria-label", button.title);
}
for (const [name, tool] of Object.entries(tools)) byId(name).addEventListener("click", tool);
for (const state of ["running", "success", "failure", "halted", "skipped"]) {
  byId("legend").append(html("li", { class: state }, svg("svg", { viewBox: "-10 -10 20 20" }, svg("use", { href: `#badge-${state}` })), state));
}
byId("legend").append(html("li", { class: "memory" }, html("i"), "passed over by memory"));
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
poll();
