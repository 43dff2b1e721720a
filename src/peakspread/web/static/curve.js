// The accuracy and its interval against the number of labels.

import { count, percent } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [560, 220, 44, 20, 10, 28];

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const steps = (stride, last) => Array.from({ length: 1 + last / stride }, (_, at) => at * stride);

/** `points` are {labels, estimate, low, high}, by rising `labels`. */
export function curve(points) {
  const last = points.at(-1);
  const floor = Math.min(0.8, Math.floor(5 * Math.min(...points.map(({ low }) => low))) / 5);
  const x = (labels) => LEFT + ((WIDTH - LEFT - RIGHT) * labels) / last.labels;
  const y = (share) => TOP + ((HEIGHT - TOP - BOTTOM) * (1 - share)) / (1 - floor);
  const along = (part) => points.map((point) => `${x(point.labels)},${y(point[part])}`);
  const levels = steps(floor < 0.5 ? 20 : 10, 100)
    .map((level) => level / 100)
    .filter((level) => level >= floor);
  const decade = 10 ** Math.max(0, Math.floor(Math.log10(last.labels / 5)));
  const ticks = steps(
    decade * [1, 2, 5, 10].find((factor) => 6 * factor * decade >= last.labels),
    last.labels,
  );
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
