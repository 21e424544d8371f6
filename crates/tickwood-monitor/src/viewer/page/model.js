// What the page knows, and every question that it asks the server. `api.rs` has the other side.

import { toast } from "./dom.js";

/** @typedef {{parent: ?number, name: string, type: string, kind: string, family: string, scripted: boolean}} TreeNode */
/** @typedef {{nodes: number[], rule: string, severity: string, message: string, help: string[]}} Finding */
/** @typedef {{node: number, parent: ?number, x: number, y: number, width: number, title: string, subtitle: string,
 *   icon: string, outline: string, edge: string}} Box */
/** @typedef {{node: number, running?: boolean, ending?: string, fresh?: boolean, mark?: string, index?: number,
 *   reason?: string}} Look */
/** @typedef {"halt" | {answer: {node: number, name: string, answer: string}} | {set: {path: string, text: string}}} Edit */

export const model = {
  /** @type {{version: number, nodes: TreeNode[], findings: Finding[]}} */
  tree: { version: -1, nodes: [], findings: [] },
  /** @type {{direction: ?string, width: number, height: number, boxes: Box[]}} */
  layout: { direction: null, width: 0, height: 0, boxes: [] },
  /** The server's last answer about the frame on show. @type {any} */
  state: null,
  /** @type {Map<number, Look>} */
  looks: new Map(),
  /** The frame to show. `null` keeps up with the last. @type {?number} */
  frame: 0,
  /** @type {?number} */
  selected: null,
  /** The selected node's ports and source. @type {any} */
  details: null,
  /** The entry whose changes are listed, and those. @type {?{path: string, changes: any[]}} */
  history: null,
  /** @type {Set<number>} */
  folded: new Set(),
  /** @type {Set<number>} */
  matches: new Set(),
  isAway: false,
};

/** It tells of `tree`, `layout`, `state` and `selection`, once they have changed. */
export const changes = new EventTarget();

/** @type {(what: string) => void} */
export const announce = (what) => void changes.dispatchEvent(new Event(what));

/** @type {(request: object) => Promise<any>} */
async function ask(request) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch("api", { method: "POST", headers, body: JSON.stringify(request) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

let queue = Promise.resolve();

/** Runs jobs one after another, so that quick keys act in their order.
 * @type {(job: () => Promise<void>) => Promise<void>} */
function inTurn(job) {
  return (queue = queue.then(job).catch((error) => {
    model.isAway = error instanceof TypeError && /fetch|load failed/i.test(error.message);
    if (!model.isAway) toast(error.message);
    announce(model.isAway ? "state" : "refusal");
  }));
}

/** @type {(advance?: boolean) => Promise<void>} */
async function load(advance = false) {
  const wanted = model.frame;
  const state = await ask({ ask: "state", frame: wanted, strip: Math.ceil(innerWidth / 3), advance });
  if (!model.state && state.mode === "live") model.frame = null;
  else if (wanted !== null && model.frame === wanted) model.frame = state.frame.number;
  if (state.version !== model.tree.version || model.isAway) await loadTree();
  Object.assign(model, { state, isAway: false, looks: new Map(state.frame.nodes.map((look) => [look.node, look])) });
  if (model.history) model.history.changes = await ask({ ask: "history", frame: state.frame.number, path: model.history.path });
  announce("state");
}

async function loadTree() {
  const [old, tree] = [model.tree.nodes, await ask({ ask: "tree" })];
  const isSame = (/** @type {number} */ node) => tree.nodes[node]?.name === old[node].name;
  model.folded = new Set([...model.folded].filter(isSame));
  if (model.selected !== null && !isSame(model.selected)) model.selected = null;
  const layout = await askLayout(old.length ? model.layout.direction : null);
  Object.assign(model, { tree, layout, looks: new Map() });
  await loadDetails();
  announce("layout");
  announce("tree");
}

/** @type {(direction: ?string) => Promise<any>} */
const askLayout = (direction) => ask({ ask: "layout", folded: [...model.folded], direction });

async function loadDetails() {
  const node = model.selected;
  model.details = node === null ? null : { node, ...(await ask({ ask: "node", node })) };
}

let isRefreshDue = false;

/** Asks again. Calls that come while one is waiting share it. */
export function refresh() {
  if (isRefreshDue) return queue;
  isRefreshDue = true;
  return inTurn(() => ((isRefreshDue = false), load()));
}

/** @type {(frame: ?number) => Promise<void>} */
export function goTo(frame) {
  model.frame = frame;
  return refresh();
}

/** Goes on or back. A playground ticks if it has not been there yet. @type {(frames: number) => Promise<void>} */
export const move = (frames) =>
  inTurn(() => {
    model.frame = Math.max(0, (model.frame ?? model.state.frame.number) + frames);
    return load(model.state.can_run);
  });

/** @type {(direction?: ?string) => Promise<void>} */
export const rearrange = (direction = model.layout.direction) =>
  inTurn(async () => {
    model.layout = await askLayout(direction);
    announce("layout");
  });

/** Unfolds whatever hides the node. @type {(node: ?number) => Promise<void>} */
export function select(node) {
  model.selected = node;
  announce("selection");
  let wasHidden = false;
  for (let above = model.tree.nodes[node]?.parent; above != null; above = model.tree.nodes[above].parent) {
    wasHidden = model.folded.delete(above) || wasHidden;
  }
  if (wasHidden) rearrange();
  return inTurn(() => loadDetails().then(() => announce("selection")));
}

/** @type {(node: number) => void} */
export function toggleFold(node) {
  if (!model.folded.delete(node) && model.tree.nodes[node + 1]?.parent === node) model.folded.add(node);
  rearrange();
}

/** @type {(change: Edit) => boolean} */
export const isWaiting = (change) => model.state.waiting.some((other) => JSON.stringify(other) === JSON.stringify(change));

/** Makes a change for the next tick, or takes it back if it is waiting already. @type {(change: Edit) => Promise<void>} */
export const toggleEdit = (change) =>
  inTurn(async () => {
    await ask({ ask: "edit", frame: model.frame, edit: change, undo: isWaiting(change) });
    await loadDetails();
    await load();
  });

/** The answers that the user can choose for a node. @type {(node: ?number) => Edit[]} */
export function choices(node) {
  const { scripted, kind, name } = model.tree.nodes[node] ?? {};
  const answers = ["SUCCESS", "FAILURE", "RUNNING"].slice(0, kind === "Condition" ? 2 : 3);
  return scripted && model.state?.can_run ? answers.map((answer) => ({ answer: { answer, name, node } })) : [];
}

export const restart = () => inTurn(() => ask({ ask: "restart" }).then(loadDetails).then(() => load()));

/** @type {(use: (toml: string) => void) => Promise<void>} */
export const withScenario = (use) => inTurn(async () => use(await ask({ ask: "scenario", frame: model.frame })));

/** The class that gives a node its colour. @type {(look?: Look) => string} */
export const stateOf = (look) => (look?.running ? "running" : (look?.ending ?? "idle"));
