// The side panel: the selected node, the entries, and what `check` found.

import { byId, fileName, html, refill } from "./dom.js";
import { announce, changes, choices, goTo, isWaiting, model, refresh, select, stateOf, toggleEdit, toggleFold } from "./model.js";

/** @typedef {import("./dom.js").Child} Child */

const MARKS = {
  "passed over": "Its parent has memory, and went on from a later child without ticking this one.",
  "checked again": "Its parent is reactive, and ticks it again while a later child runs.",
  halted: "It was RUNNING, and was stopped.",
};
const FAMILIES = { memory: "has memory", reactive: "reactive" };
const MOST_FINDINGS = 200;

/** @type {(text: string, kind: string) => Element} */
const chip = (text, kind) => html("span", { class: `chip ${kind}` }, text);

/** @type {(click: () => void, ...text: Child[]) => Element} */
const link = (click, ...text) => html("button", { class: "link", click }, ...text);

/** Messages have names in backticks. @type {(text: string) => Child[]} */
const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part));

/** @type {(key: Child, value: Child[], kind?: ?string) => Element} */
const pair = (key, value, kind) => html("div", { class: `pair ${kind ?? ""}` }, html("span", {}, key), html("span", {}, ...value));

/** @type {(finding: import("./model.js").Finding, isOwn: boolean) => Element} */
function findingView({ nodes, rule, severity, message, help }, isOwn) {
  const go = () => select(nodes[0] ?? null).then(() => announce("jump"));
  const advice = help.map((line) => html("p", { class: "muted" }, ...withCode(line)));
  const body = isOwn ? [html("p", {}, ...withCode(message)), ...advice] : [link(go, ...withCode(message))];
  return html("div", { class: "finding" }, chip(`${severity}: ${rule}`, severity), ...body);
}

/** @type {(node: number, ports: any[]) => Child[]} */
function nodeView(node, ports) {
  const [{ name, type, kind, family }, look] = [model.tree.nodes[node], model.looks.get(node)];
  const [state, details] = [stateOf(look), model.details?.node === node ? model.details : null];
  const isOld = state !== "idle" && !look.running && !look.fresh;
  const choice = (change) => {
    const { answer } = change.answer;
    return html("button", { class: answer, "aria-pressed": isWaiting(change), click: () => toggleEdit(change) }, answer);
  };
  const port = ({ name, text, value }) => pair(name, [text, value && html("small", {}, `= ${value}`)]);
  const hasChildren = model.tree.nodes[node + 1]?.parent === node;
  return [
    html("h3", {}, name),
    html("div", { class: "muted" }, [name !== type && type, kind, `#${node + 1}`].filter(Boolean).join(" · ")),
    html("div", { class: "chips" }, chip(`${isOld ? "was " : ""}${state.toUpperCase()}`, state), family && chip(FAMILIES[family], family)),
    look?.mark && html("p", { class: `told ${look.mark.replace(" ", "-")}` }, MARKS[look.mark]),
    look?.index !== undefined && html("p", { class: "told memory" }, `Its memory index is ${look.index}: it resumes at ${childName(node, look.index)}.`),
    look?.reason && html("p", { class: "told failure" }, `It failed: ${look.reason}`),
    hasChildren && html("button", { click: () => toggleFold(node) }, model.folded.has(node) ? "Unfold" : "Fold"),
    ...(choices(node).length ? [
      html("h2", {}, "Answer from the next tick on"),
      html("div", { class: "choices" }, ...choices(node).map(choice)),
      details?.answers && html("p", { class: "muted" }, `Its answers: ${details.answers}`),
    ] : []),
    ...(ports.length ? [html("h2", {}, "Ports"), ...ports.map(port)] : []),
    ...(details?.source ? [
      html("h2", {}, "Source"),
      html("div", { class: "muted", title: details.source.file }, `${fileName(details.source.file)}, line ${details.source.line}`),
      html("pre", {}, details.source.text.replace(/\n\s+/g, "\n  ")),
    ] : []),
    ...model.tree.findings.filter((finding) => finding.nodes.includes(node)).map((finding) => findingView(finding, true)),
  ];
}

/** @type {(parent: number, index: number) => string} */
const childName = (parent, index) => model.tree.nodes.filter((node) => node.parent === parent)[index]?.name ?? "its end";

function drawInspector() {
  const { selected, details, state } = model;
  const value = (/** @type {?string} */ path) => state.frame.entries.find((entry) => entry.path === path)?.value;
  const ports = details?.node === selected ? details.ports.map((port) => ({ ...port, value: value(port.entry) })) : [];
  const source = [model.tree.version, selected, details, ports, model.looks.get(selected), state.waiting, model.folded.has(selected), state.can_run];
  const hint = state.can_run ? "Click a leaf to choose what it answers, then step." : "Click a node to see its ports and its state.";
  refill(byId("inspector"), source, () => (selected === null ? [html("p", { class: "muted" }, hint)] : nodeView(selected, ports)));
}

/** @type {(entry: {path: string, value: ?string, was: ?string, isNew: boolean}) => Element[]} */
function entryRows({ path, value, was, isNew }) {
  const isOpen = model.history?.path === path;
  const toggle = () => ((model.history = isOpen ? null : { path, changes: [] }), refresh());
  const change = (/** @type {any} */ { target }) => (target.blur(), toggleEdit({ set: { path, text: target.value } }));
  const shown = model.state.can_run
    ? html("input", { value: value ?? "", placeholder: "unset", title: value, "aria-label": path, spellcheck: false, change })
    : html("span", { class: value === null ? "muted" : null }, value ?? "unset");
  const earlier = ({ frame, tick, time, value }) => pair(link(() => goTo(frame), tick ? `tick ${tick}` : time), [value ?? "unset"], "earlier");
  const row = pair(link(toggle, path), [shown, isNew && html("small", {}, `was ${was ?? "unset"}`)], isNew ? "changed" : null);
  return [row, ...(isOpen ? model.history.changes.map(earlier) : [])];
}

function drawEntries() {
  // Whoever is typing keeps their field.
  if (document.activeElement?.matches("#entries input")) return;
  const { frame, can_run, waiting } = model.state;
  const entries = frame.entries.map(({ path, value, was, since }) => ({ path, value, was, isNew: since > 0 && since === frame.number }));
  refill(byId("entries"), [entries, model.history, can_run, waiting, refusals], () =>
    entries.length ? [html("h2", {}, "Entries"), ...entries.flatMap(entryRows)] : []);
}

/** A field whose value was refused goes back to what the entry holds. */
let refusals = 0;
changes.addEventListener("refusal", () => refusals++);

for (const what of ["state", "selection", "layout", "refusal"]) {
  changes.addEventListener(what, () => model.state && (drawInspector(), drawEntries()));
}

changes.addEventListener("tree", () => {
  const { findings } = model.tree;
  const worstFirst = findings.toSorted((a, b) => Number(a.severity === "hint") - Number(b.severity === "hint"));
  const listed = worstFirst.slice(0, MOST_FINDINGS).map((finding) => findingView(finding, false));
  byId("findings").replaceChildren(...(findings.length ? [html("h2", {}, `Findings (${findings.length})`), ...listed] : []));
});
