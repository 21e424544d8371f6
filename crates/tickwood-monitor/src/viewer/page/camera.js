// Which part of the tree is in view: panning, zooming and the minimap.

import { byId, onScrub } from "./dom.js";
import { announce, changes, model } from "./model.js";

export const BOX_HEIGHT = 40;
const MARGIN = 36;
/** The legend covers this much at the bottom. */
const LEGEND = 34;
/** Names can be read from this scale on. */
const READABLE = 0.62;

const canvas = byId("canvas");
const minimap = byId("minimap");

/** A point of the layout is drawn at `x + scale * point`. */
export const camera = { x: 0, y: 0, scale: 1 };

/** The part of the layout that is in view. */
export function view() {
  const { x, y, scale } = camera;
  return { left: -x / scale, top: -y / scale, right: (canvas.clientWidth - x) / scale, bottom: (canvas.clientHeight - y) / scale };
}

/** @type {(x: number, y: number, scale?: number) => void} */
export function setCamera(x, y, scale = camera.scale) {
  Object.assign(camera, { x, y, scale });
  byId("world").setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  const [{ left, top, right, bottom }, { width, height }] = [view(), model.layout];
  minimap.toggleAttribute("hidden", left <= 0 && top <= 0 && right >= width && bottom >= height);
  minimap.setAttribute("viewBox", `0 0 ${width} ${height}`);
  minimap.setAttribute("preserveAspectRatio", "none");
  const frame = { x: left, y: top, width: right - left, height: bottom - top };
  for (const [name, value] of Object.entries(frame)) byId("minimap-window").setAttribute(name, value);
  announce("camera");
}

/** @type {(x: number, y: number, scale?: number) => void} */
function centre(x, y, scale = camera.scale) {
  setCamera(canvas.clientWidth / 2 - x * scale, (canvas.clientHeight - LEGEND) / 2 - y * scale, scale);
}

function scaleThatFits() {
  const { width, height } = model.layout;
  const room = { width: canvas.clientWidth - 2 * MARGIN, height: canvas.clientHeight - 2 * MARGIN - LEGEND };
  return Math.max(1e-5, Math.min(1.4, room.width / width, room.height / height));
}

export const fit = () => centre(model.layout.width / 2, model.layout.height / 2, scaleThatFits());

/** The whole tree if it can be read that way, and else its beginning. */
export function showStart() {
  const { width, height, direction, boxes } = model.layout;
  if (scaleThatFits() >= 0.5 || !boxes.length) return fit();
  const scale = 0.8;
  const place = (/** @type {number} */ size, /** @type {number} */ room) => Math.max(MARGIN, (room - size * scale) / 2);
  const x = direction === "down" ? canvas.clientWidth / 2 - (boxes[0].x + boxes[0].width / 2) * scale : place(width, canvas.clientWidth);
  setCamera(x, place(height, canvas.clientHeight), scale);
}

/** Moves only if the box is not in view. @type {(box: import("./model.js").Box, zoomsIn?: boolean) => void} */
export function reveal(box, zoomsIn = true) {
  const { left, top, right, bottom } = view();
  const isAcross = box.x >= left && box.x + box.width <= right;
  const isDown = box.y >= top && box.y + BOX_HEIGHT + LEGEND / camera.scale <= bottom;
  const [x, y] = [box.x + box.width / 2, box.y + BOX_HEIGHT / 2];
  if (zoomsIn && camera.scale < READABLE * 0.7) centre(x, y, 0.9);
  else if (!isAcross || !isDown) centre(isAcross ? (left + right) / 2 : x, isDown ? (top + bottom - LEGEND / camera.scale) / 2 : y);
}

/** The point under (x, y) stays there. @type {(factor: number, x?: number, y?: number) => void} */
export function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const scale = Math.min(3, Math.max(Math.min(scaleThatFits(), 0.2), camera.scale * factor));
  const ratio = scale / camera.scale;
  setCamera(x - (x - camera.x) * ratio, y - (y - camera.y) * ratio, scale);
}

/** @type {(event: MouseEvent) => {x: number, y: number}} */
export function onCanvas(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

canvas.addEventListener("wheel", (/** @type {WheelEvent} */ event) => {
  event.preventDefault();
  const [{ x, y }, distance] = [onCanvas(event), event.deltaY * (event.deltaMode ? 30 : 1)];
  if (event.shiftKey) setCamera(camera.x - event.deltaX, camera.y - distance);
  // A pinch on a touchpad comes as small turns of the wheel with Ctrl.
  else zoom(Math.exp(-Math.max(-150, Math.min(150, distance * (event.ctrlKey ? 6 : 1))) / 500), x, y);
}, { passive: false });

/** Where the pointer went down, and where the camera was. @type {?{x: number, y: number, from: typeof camera}} */
let grip = null;

canvas.addEventListener("pointerdown", (/** @type {PointerEvent} */ event) => {
  grip = { ...onCanvas(event), from: { ...camera } };
});

canvas.addEventListener("pointermove", (/** @type {PointerEvent} */ event) => {
  if (!grip || !event.buttons) return;
  const [dx, dy] = [onCanvas(event).x - grip.x, onCanvas(event).y - grip.y];
  if (Math.hypot(dx, dy) < 4 && !canvas.classList.contains("dragging")) return;
  canvas.setPointerCapture(event.pointerId);
  canvas.classList.add("dragging");
  setCamera(grip.from.x + dx, grip.from.y + dy);
  announce("drag");
});

canvas.addEventListener("lostpointercapture", () => {
  grip = null;
  // The click that ends a drag comes first, and selects nothing.
  setTimeout(() => canvas.classList.remove("dragging"));
});

onScrub(minimap, (event) => {
  const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(minimap.getScreenCTM().inverse());
  centre(point.x, point.y);
  announce("drag");
});

const redraw = () => setCamera(camera.x, camera.y);
new ResizeObserver(redraw).observe(byId("stage"));
changes.addEventListener("layout", redraw);
