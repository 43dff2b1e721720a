// The Map screen: point at a row to read it, and lasso rows to label them.

import { className, contents, rowName, verdict } from "./cards.js";
import { button, count, counted, empty, fill, h, note } from "./dom.js";
import { grid } from "./grid.js";
import { Plane } from "./plane.js";
import { get, latestOnly, listSelection, state } from "./server.js";

/** @import { Place } from "./plane.js" */

const POINTER_REACH = 10;
const CLICK_REACH = 4; // a shorter drag is a click
const KEY_REACH = 45; // the radius of the ring that stands in for the pointer
const KEY_STEP = 30;

const canvas = h("canvas", { tabIndex: 0, ariaLabel: "Map of the rows" });
const plane = new Plane(canvas);
const tip = h("div.card.tip", { hidden: true });
const cover = h("div.cover", {}, empty("Drawing the map…", "Similar rows will lie together."));
const side = h("aside.panel.stack");
const rows = grid("map", () => select([]));
const lassoButton = button("Lasso", () => useLasso(!lassoing), { ariaPressed: "false" });
const tools = h(
  "div.tools",
  {},
  lassoButton,
  button("+", () => plane.zoom(1.5), { ariaLabel: "Zoom in" }),
  button("−", () => plane.zoom(1 / 1.5), { ariaLabel: "Zoom out" }),
  button("Fit", () => plane.reset()),
);
const hint = note(
  h("span.for-pointer", {}, "Drag to pan, scroll to zoom, Shift-drag to lasso. Ringed rows are labeled."),
  h("span.for-keys", {}, "Arrow keys pan, + and − zoom, Enter selects the rows in the ring."),
);
let lassoing = false;
let drawn = -1; // the fit whose classes are on the map
let pointed = -1;

export const element = h(
  "div.mapping",
  {},
  h(
    "section.panel.chart",
    {},
    h("div.frame", {}, canvas, h("div.ring"), tip, cover),
    h("footer", {}, hint, tools),
  ),
  side,
);

const showPoints = latestOnly(
  /** @param {Api.MapView} points */
  (points) => {
    plane.points = points;
    cover.hidden = true;
    plane.draw();
    if (!plane.selected.size) showLegend();
  },
  (message) => {
    cover.hidden = false;
    fill(cover, empty("Cannot draw the map", message));
  },
);

export function update() {
  if (drawn !== state.fitted) showPoints(get("map"));
  drawn = state.fitted;
}

/** @param {KeyboardEvent} event */
export const onKey = (event) => event.target !== canvas && rows.onKey(event);

function showLegend() {
  const { classes, rows: shown, codes, axes } = plane.points;
  /** @param {number | null} code */
  const highlight = (code) => () => {
    plane.highlighted = code;
    plane.draw();
  };
  /** @param {Api.MapClass} drawnClass @param {number} code */
  const entry = ({ name, count: size }, code) => {
    const on = highlight(code);
    const off = highlight(null);
    const choose = () => select([...codes.keys()].filter((at) => codes[at] === code));
    const events = {
      id: `legend-${code}`,
      onpointerenter: on,
      onfocus: on,
      onpointerleave: off,
      onblur: off,
    };
    return h("li", {}, button([className(name), h("span.number", {}, count(size))], choose, events));
  };
  const bySize = [...classes.keys()].sort((a, b) => classes[b].count - classes[a].count);
  fill(
    side,
    h("h2", {}, "Classes"),
    axes.length > 0 && note(axes.map((name, at) => [h("b", {}, name), [" runs across. ", " runs up."][at]])),
    shown.length < state.rows && note(`${count(shown.length)} of ${counted(state.rows, "row")} are drawn.`),
    classes.length
      ? h(
          "ul.legend.scroll",
          {},
          bySize.map((code) => entry(classes[code], code)),
        )
      : note("Colors appear with the first labels."),
  );
}

const showSelection = latestOnly(
  /** @param {Api.Selection} found */
  (found) => {
    if (!plane.selected.size) return;
    rows.show(found, found.others);
    const title = h("h2", {}, `${counted(found.total, "row")} selected`);
    const heading = h(
      "div.heading",
      {},
      title,
      button("Clear", () => select([])),
    );
    fill(side, heading, rows.toolbar, h("div.scroll", {}, rows.cards));
  },
  (message) => fill(side, empty("Cannot list the rows", message)),
);

/** @param {number[]} points */
function select(points) {
  plane.selected = new Set(points.map((at) => plane.points.rows[at]));
  plane.highlighted = null;
  plane.draw();
  if (points.length) return showSelection(listSelection({ rows: [...plane.selected] }));
  rows.clear();
  showLegend();
}

const showTip = latestOnly(
  /** @param {Api.Selection} found */
  ({ cards: [card] }) => {
    fill(tip, contents(card), h("footer", {}, verdict(card), h("span.row", {}, rowName(card.row))));
    tip.hidden = pointed < 0;
  },
  () => {
    tip.hidden = true;
  },
);

/** @param {Place | null} place */
function point(place, reach = 0) {
  const at = place ? plane.nearest(place, reach) : -1;
  if (at === pointed) return;
  pointed = at;
  tip.hidden ||= at < 0;
  if (!place || at < 0) return;
  const [across, down] = plane.middle.map((half, axis) => place[axis] > half);
  tip.style.left = `${place[0]}px`;
  tip.style.top = `${place[1]}px`;
  tip.style.translate = [across, down].map((flip) => (flip ? "calc(-100% - 14px)" : "14px")).join(" ");
  showTip(listSelection({ rows: [plane.points.rows[at]] }));
}

/** @param {boolean} on */
function useLasso(on) {
  lassoing = on;
  lassoButton.ariaPressed = String(on);
  canvas.classList.toggle("lassoing", on);
}

/** @type {(event: MouseEvent) => Place} */
const placeOf = (event) => [event.offsetX, event.offsetY];
/** @type {{ last: Place, moved: number, isLasso: boolean } | null} */
let drag = null;

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  drag = { last: placeOf(event), moved: 0, isLasso: lassoing || event.shiftKey };
};
canvas.onpointermove = (event) => {
  const place = placeOf(event);
  if (!drag) return point(place, POINTER_REACH);
  point(null);
  const right = place[0] - drag.last[0];
  const down = place[1] - drag.last[1];
  if (drag.isLasso) plane.lasso.push(drag.last, place);
  else plane.pan(right, down);
  drag.last = place;
  drag.moved += Math.hypot(right, down);
  plane.draw();
};
canvas.onpointerup = (event) => {
  if (drag && drag.moved < CLICK_REACH)
    select([plane.nearest(placeOf(event), POINTER_REACH)].filter((at) => at >= 0));
  else if (drag?.isLasso) select(plane.inside(plane.lasso));
  drag = null;
  plane.lasso = [];
};
canvas.onpointerleave = () => point(null);
canvas.onblur = () => point(null);
canvas.onwheel = (event) => {
  event.preventDefault();
  plane.zoom(Math.exp(-event.deltaY / 400), placeOf(event));
};

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowLeft: () => plane.pan(KEY_STEP, 0),
  ArrowRight: () => plane.pan(-KEY_STEP, 0),
  ArrowUp: () => plane.pan(0, KEY_STEP),
  ArrowDown: () => plane.pan(0, -KEY_STEP),
  "+": () => plane.zoom(1.5),
  "=": () => plane.zoom(1.5),
  "-": () => plane.zoom(1 / 1.5),
  Escape: () => select([]),
  Enter: () => {
    const [x, y] = plane.middle;
    const distances = plane.places().map((place) => Math.hypot(place[0] - x, place[1] - y));
    select([...distances.keys()].filter((at) => distances[at] <= KEY_REACH));
  },
};
canvas.onkeydown = (event) => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key]();
  point(plane.middle, KEY_REACH);
};
