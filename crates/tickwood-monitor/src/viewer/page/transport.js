// The bar at the bottom: playing, stepping and scrubbing, and the changes that wait for the next tick.

import { byId, fileName, html, onScrub, refill, setIcon, svg } from "./dom.js";
import { changes, goTo, isWaiting, model, move, refresh, restart, toggleEdit, withScenario } from "./model.js";

const COLOURS = { I: "idle", R: "running", S: "success", F: "failure", E: "halted" };

/** The number of the loop that is playing, or 0. */
let playing = 0;
let plays = 0;

const isLive = () => model.state?.mode === "live";

/** @type {(milliseconds: number) => Promise<void>} */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function play() {
  const own = (playing = ++plays);
  if (!model.state.can_run && model.frame >= model.state.last) await goTo(model.state.first);
  while (playing === own) {
    const rate = Number(byId("speed").value);
    const [frames, before] = [Math.ceil(rate / 25), model.state.frame.number];
    await Promise.all([move(frames), pause((1000 * frames) / rate)]);
    const { frame, last, can_run } = model.state;
    const isOver = frame.number === last && !(can_run && frame.answer === "RUNNING");
    if (playing === own && (isOver || frame.number === before)) stop();
  }
}

function stop() {
  playing = 0;
  draw();
}

/** @type {(go: () => void) => () => void} */
const stopped = (go) => () => (stop(), go());

/** @type {(frame: ?number) => void} */
const jump = (frame) => void (frame !== null && goTo(frame));

export const actions = {
  play() {
    if (isLive()) goTo(model.frame === null ? model.state.frame.number : null);
    else if (playing) stop();
    else play();
  },
  step: stopped(() => move(1)),
  back: stopped(() => move(-1)),
  later: stopped(() => jump(model.state.frame.next_event ?? model.state.last)),
  earlier: stopped(() => jump(model.state.frame.previous_event ?? model.state.first)),
  first: stopped(() => goTo(model.state.first)),
  last: stopped(() => goTo(isLive() ? null : model.state.last)),
  restart: stopped(restart),
  halt: () => model.state.can_run && toggleEdit("halt"),
  save: () =>
    withScenario((toml) => {
      const href = URL.createObjectURL(new Blob([toml], { type: "application/toml" }));
      const name = fileName(model.state.title).replace(/\.[^.]*$/, "");
      html("a", { href, download: `${name}.scenario.toml` }).click();
    }),
};

/** @type {(change: any) => Element} */
function waitingChip(change) {
  const [text, kind] = change.answer ? [`${change.answer.name} answers ${change.answer.answer}`, change.answer.answer]
    : change.set ? [`${change.set.path} = ${change.set.text}`, "reactive"] : ["halt", "halted"];
  return html("button", { class: `chip ${kind}`, title: "Take it back", click: () => toggleEdit(change) }, `${text} ×`);
}

function drawStrip() {
  const { strip, first, last, frame } = model.state;
  // A short run leaves room to grow, so that its frames do not fill the window.
  const width = Math.max(strip.length, 40);
  const gap = strip.length < 150 ? 0.08 : 0;
  const cursor = ((frame.number - first + 0.5) / (last - first + 1)) * strip.length;
  const bars = (/** @type {string} */ letter) => {
    const d = [...strip].map((found, at) => (found === letter ? `M${at} 0h${1 - gap}v1H${at}z` : "")).join("");
    return svg("path", { d, class: `${COLOURS[letter.toUpperCase()]}${letter in COLOURS ? "" : " quiet"}` });
  };
  const element = byId("strip");
  for (const [name, value] of Object.entries({ min: first, max: last, now: frame.number })) element.setAttribute(`aria-value${name}`, value);
  element.setAttribute("viewBox", `0 0 ${width} 1`);
  refill(element, [strip, cursor], () => [...[...new Set(strip)].map(bars), svg("path", { class: "cursor", d: `M${cursor} 0v1` })]);
}

function draw() {
  if (!model.state) return;
  const { frame, first, last, can_run, waiting } = model.state;
  const moment = frame.tick === null ? frame.time : `Tick ${frame.tick} at ${frame.time}`;
  byId("moment").textContent = frame.number === 0 ? "At the start" : moment;
  Object.assign(byId("answer"), { textContent: frame.answer ?? "", className: `chip ${frame.answer ?? ""}` });
  const cause = frame.answer === "FAILURE" ? frame.nodes.findLast((look) => look.fresh && look.reason) : null;
  const remark = frame.remark ?? (cause ? `${model.tree.nodes[cause.node].name}: ${cause.reason}` : "");
  Object.assign(byId("remark"), { textContent: remark, title: remark });
  refill(byId("waiting"), waiting, () => (waiting.length ? ["Next tick:", ...waiting.map(waitingChip)] : []));
  setIcon(byId("play"), playing || (isLive() && model.frame === null) ? "pause" : "play");
  byId("speed").hidden = isLive();
  byId("back").disabled = byId("earlier").disabled = frame.number === first;
  byId("later").disabled = frame.number === last;
  byId("step").disabled = frame.number === last && !can_run;
  byId("halt").disabled = byId("save").disabled = byId("restart").disabled = !can_run;
  byId("halt").setAttribute("aria-pressed", isWaiting("halt"));
  drawStrip();
}

for (const [name, action] of Object.entries(actions)) byId(name)?.addEventListener("click", action);

onScrub(byId("strip"), (event) => {
  const [{ strip, first, last }, { left, width }] = [model.state, byId("strip").getBoundingClientRect()];
  const share = (((event.clientX - left) / width) * Math.max(strip.length, 40)) / strip.length;
  stop();
  goTo(Math.max(first, Math.min(last, first + Math.floor(share * (last - first + 1)))));
});

changes.addEventListener("state", draw);
changes.addEventListener("refusal", stop);

/** A file may change, a robot moves on, and the server may go and come back. */
export async function poll() {
  for (;;) {
    if (!document.hidden || !model.state) await refresh();
    await pause(isLive() && model.frame === null && !model.isAway ? 60 : 500);
  }
}
