// Draws the tree. Only the nodes in view are elements; from far away, all nodes of one state are one path.

import { BOX_HEIGHT, camera, onCanvas, setCamera, view } from "./camera.js";
import { byId, refill, svg } from "./dom.js";
import { changes, choices, isWaiting, model, select, stateOf, toggleEdit, toggleFold } from "./model.js";

/** @typedef {import("./model.js").Box} Box */

const MOST_IN_DETAIL = 400;
/** Later ones are drawn on top. */
const LAYERS = ["idle", "skipped", "passed-over", "success", "failure", "halted", "running", "match"];

/** @type {Map<number, Box>} */
export let boxes = new Map();
/** The elements of the nodes in view. @type {Map<number, Element>} */
const drawn = new Map();
/** The worst finding of each node. @type {Map<number, string>} */
let severities = new Map();
/** @type {number[]} */
let descendants = [];

const measure = document.createElement("canvas").getContext("2d");

/** The server guesses at widths, so a broader font is squeezed.
 * @type {(text: string, kind: string, y: number, box: Box) => Element} */
function label(text, kind, y, box) {
  measure.font = `${kind === "title" ? "500 13px" : "10.5px"} ${getComputedStyle(document.body).fontFamily}`;
  const room = box.width - 44;
  const squeeze = measure.measureText(text).width > room ? { textLength: room, lengthAdjust: "spacingAndGlyphs" } : {};
  return svg("text", { class: kind, x: 34, y, ...squeeze }, text);
}

/** @type {(text: string) => number} */
const tagWidth = (text) => Math.round(text.length * 5.7 + 11);

/** @type {(text: string, kind: string, x: number, y: number) => Element} */
function tag(text, kind, x, y) {
  const width = tagWidth(text);
  const parts = [svg("rect", { width, height: 13, rx: 6.5 }), svg("text", { x: width / 2, y: 9.8 }, text)];
  return svg("g", { class: `tag ${kind}`, transform: `translate(${x} ${y})` }, ...parts);
}

/** @type {(box: Box) => Element} */
function chooser(box) {
  const all = choices(box.node);
  const [x, y] = model.layout.direction === "down" ? [box.width / 2 - all.length * 15 + 2, BOX_HEIGHT + 10] : [box.width + 16, 8];
  const button = (choice, at) => {
    const { answer } = choice.answer;
    const click = (/** @type {Event} */ event) => (event.stopPropagation(), toggleEdit(choice));
    const attributes = { class: `${answer}${isWaiting(choice) ? " chosen" : ""}`, transform: `translate(${x + at * 30} ${y})`, click };
    const parts = [svg("rect", { width: 26, height: 24, rx: 6 }), svg("text", { x: 13, y: 16.5 }, answer[0])];
    return svg("g", attributes, svg("title", {}, `${answer} from the next tick on`), ...parts);
  };
  return svg("g", { class: "chooser" }, ...all.map(button));
}

/** @type {(element: Element, box: Box) => void} */
function drawNode(element, box) {
  const [node, look] = [model.tree.nodes[box.node], model.looks.get(box.node)];
  const [state, isSelected, isFolded] = [stateOf(look), model.selected === box.node, model.folded.has(box.node)];
  const flags = { active: look?.running || look?.fresh, selected: isSelected, match: model.matches.has(box.node) };
  element.setAttribute("class", ["node", state, ...Object.keys(flags).filter((flag) => flags[flag])].join(" "));
  element.setAttribute("data-mark", look?.mark ?? "");
  element.setAttribute("aria-label", [node.name, state, look?.mark].filter(Boolean).join(", "));
  const [mark, index] = [look?.mark, look?.index !== undefined && `index ${look.index}`];
  const severity = severities.get(box.node);
  const hidden = isFolded && `+${descendants[box.node]}`;
  refill(element, [state, mark, index, look?.reason, isSelected && [choices(box.node), model.state?.waiting]], () => [
    svg("title", {}, [node.name, look?.reason].filter(Boolean).join(": ")),
    svg("path", { class: "ring", d: box.outline }),
    svg("path", { class: "shape", d: box.outline }),
    svg("use", { class: `glyph ${node.family}`, href: `#icon-${box.icon}`, x: 12, y: 12 }),
    label(box.title, "title", box.subtitle ? 19 : 24.5, box),
    label(box.subtitle, "subtitle", 32, box),
    state !== "idle" && svg("use", { class: "status", href: `#badge-${state}`, x: box.width - 5, y: 3 }),
    mark && tag(mark, mark.replace(" ", "-"), 4, -9.5),
    index && tag(index, "memory", mark ? 14 : 4, mark ? BOX_HEIGHT - 4 : -9.5),
    severity && tag("!", severity, -6, BOX_HEIGHT - 9),
    hidden && tag(hidden, "folded", box.width - tagWidth(hidden) + 6, BOX_HEIGHT - 7),
    isSelected && chooser(box),
  ]);
}

/** The colour of a node's edge, and of the node itself from far away. @type {(box: Box) => string} */
function layerOf(box) {
  const look = model.looks.get(box.node);
  return look?.mark === "passed over" ? "passed-over" : look?.running || look?.fresh ? stateOf(look) : "idle";
}

/** @type {(group: Element, some: Box[], layer: (box: Box) => string, path: (box: Box) => string) => void} */
function drawLayers(group, some, layer, path) {
  if (!group.children.length) group.append(...LAYERS.map((name) => svg("path", { class: name })));
  const paths = Object.fromEntries(LAYERS.map((name) => [name, ""]));
  for (const box of some) paths[layer(box)] += path(box);
  LAYERS.forEach((name, at) => {
    if (group.children[at].getAttribute("d") !== paths[name]) group.children[at].setAttribute("d", paths[name]);
  });
}

/** @type {(group: Element, some: Box[]) => void} */
const drawBlocks = (group, some) =>
  drawLayers(group, some, (box) => (model.matches.has(box.node) ? "match" : layerOf(box)), (box) => `M${box.x} ${box.y}h${box.width}v${BOX_HEIGHT}H${box.x}z`);

let isMinimapStale = false;

function draw() {
  const [{ left, top, right, bottom }, all, slack] = [view(), model.layout.boxes, 120];
  const spans = (/** @type {Box} */ a, /** @type {Box} */ b) =>
    Math.max(a.x + a.width, b.x + b.width) + slack >= left && Math.min(a.x, b.x) - slack <= right &&
    Math.max(a.y, b.y) + slack >= top && Math.min(a.y, b.y) - slack <= bottom;
  const inView = all.filter((box) => spans(box, box));
  const isFar = inView.length > MOST_IN_DETAIL || camera.scale < 0.2;
  const detailed = new Set(isFar ? [] : inView.map((box) => box.node));
  for (const [node, element] of drawn) if (!detailed.has(node)) element.remove(), drawn.delete(node);
  for (const node of detailed) {
    const box = boxes.get(node);
    const place = () => svg("g", { role: "treeitem", "data-node": node, transform: `translate(${box.x} ${box.y})` });
    if (!drawn.has(node)) drawn.set(node, byId("nodes").appendChild(place()));
    drawNode(drawn.get(node), box);
  }
  drawBlocks(byId("overview"), isFar ? inView : []);
  // The children of one node share a rail, so of those that are out of view, the farthest stand for the rest.
  const isEnd = (/** @type {Box} */ box) =>
    box.node === all[box.parent].node + 1 || box.node + descendants[box.node] === all[box.parent].node + descendants[all[box.parent].node];
  const matters = (/** @type {Box} */ box) => spans(box, box) || ((isEnd(box) || model.looks.get(box.node)?.running) && spans(box, all[box.parent]));
  drawLayers(byId("edges"), camera.scale < 0.06 ? [] : all.filter((box) => box.parent !== null && matters(box)), layerOf, (box) => box.edge);
  if (isMinimapStale) drawBlocks(byId("minimap-nodes"), all);
  isMinimapStale = false;
}

let isDrawDue = false;

function drawSoon() {
  if (!isDrawDue) requestAnimationFrame(() => ((isDrawDue = false), draw()));
  isDrawDue = true;
}

/** The node that stays where it is when others move. @type {?number} */
let anchor = null;

changes.addEventListener("layout", () => {
  const before = boxes.get(anchor ?? model.selected ?? 0);
  boxes = new Map(model.layout.boxes.map((box) => [box.node, box]));
  const after = boxes.get(before?.node);
  if (after) setCamera(camera.x + (before.x - after.x) * camera.scale, camera.y + (before.y - after.y) * camera.scale);
  anchor = null;
  drawn.clear();
  byId("nodes").replaceChildren();
  const { nodes, findings } = model.tree;
  descendants = nodes.map(() => 0);
  for (let node = nodes.length - 1; node > 0; node--) descendants[nodes[node].parent] += descendants[node] + 1;
  const worstLast = findings.toSorted((a, b) => Number(a.severity !== "hint") - Number(b.severity !== "hint"));
  severities = new Map(worstLast.flatMap((finding) => finding.nodes.map((node) => [node, finding.severity])));
});

for (const what of ["layout", "state", "selection"]) changes.addEventListener(what, () => ((isMinimapStale = true), drawSoon()));
changes.addEventListener("camera", drawSoon);

/** @type {(event: MouseEvent) => ?number} */
function nodeAt(event) {
  const [x, y] = [(onCanvas(event).x - camera.x) / camera.scale, (onCanvas(event).y - camera.y) / camera.scale];
  const isHit = (/** @type {Box} */ box) => x >= box.x - 6 && x <= box.x + box.width + 6 && y >= box.y - 7 && y <= box.y + BOX_HEIGHT + 7;
  return model.layout.boxes.find(isHit)?.node ?? null;
}

byId("canvas").addEventListener("click", (/** @type {MouseEvent} */ event) => {
  if (byId("canvas").classList.contains("dragging")) return;
  const node = nodeAt(event);
  select(node);
  // A leaf's buttons are to its right, and must not end up behind the panel.
  const beyond = choices(node).length ? boxes.get(node).x + boxes.get(node).width + 110 - view().right : 0;
  if (beyond > 0 && model.layout.direction === "right") setCamera(camera.x - beyond * camera.scale, camera.y);
});

byId("canvas").addEventListener("dblclick", (/** @type {MouseEvent} */ event) => {
  anchor = nodeAt(event);
  if (anchor !== null) toggleFold(anchor);
});
