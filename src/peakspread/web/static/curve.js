// The accuracy and its interval against the number of labels.

import { count, percent } from "./dom.js";

const WIDTH = 560;
const HEIGHT = 220;
const LEFT = 44;
const RIGHT = 20;
const TOP = 10;
const BOTTOM = 28;

/**
 * @param {string} tag @param {Record<string, string | number>} attributes
 * @param {Array<Node | string>} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {number} stride @param {number} last */
const steps = (stride, last) => Array.from({ length: 1 + last / stride }, (_, at) => at * stride);

/** @param {Api.CurvePoint[]} points */
export function curve(points) {
  const last = points[points.length - 1];
  const floor = Math.min(0.8, Math.floor(5 * Math.min(...points.map(({ low }) => low))) / 5);
  /** @param {number} labels */
  const x = (labels) => LEFT + ((WIDTH - LEFT - RIGHT) * labels) / last.labels;
  /** @param {number} share */
  const y = (share) => TOP + ((HEIGHT - TOP - BOTTOM) * (1 - share)) / (1 - floor);
  /** @param {keyof Api.Estimate} part */
  const along = (part) => points.map((point) => `${x(point.labels)},${y(point[part])}`);
  const levels = steps(floor < 0.5 ? 20 : 10, 100)
    .map((level) => level / 100)
    .filter((level) => level >= floor);
  const decade = 10 ** Math.max(0, Math.floor(Math.log10(last.labels / 5)));
  const factor = [1, 2, 5].find((factor) => 6 * factor * decade >= last.labels) ?? 10;
  const ticks = steps(factor * decade, last.labels);
  const about = `Accuracy against labels: ${percent(last.estimate)} at ${count(last.labels)}`;
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, class: "curve", role: "img", "aria-label": about },
    ...levels.flatMap((level) => [
      svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(level), y2: y(level) }),
      svg("text", { x: LEFT - 8, y: y(level) + 4, "text-anchor": "end" }, percent(level)),
    ]),
    ...ticks.map((at) => svg("text", { x: x(at), y: HEIGHT - 8, "text-anchor": "middle" }, count(at))),
    svg("polygon", { points: [...along("low"), ...along("high").reverse()].join(" ") }),
    svg("polyline", { points: along("estimate").join(" ") }),
    svg("circle", { cx: x(last.labels), cy: y(last.estimate), r: 4 }),
  );
}
