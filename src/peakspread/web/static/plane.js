// The map's canvas: it draws points, and moves its view.

/** @typedef {[x: number, y: number]} Place On the canvas, in pixels. */

const MARGIN = 28;
const CELL = 6; // pixels; a name is written only on cells that hold no point
const MOST_NAMES = 40;
const LONGEST_NAME = 32; // the legend has the rest
const NAME_HEIGHT = 16;
const NAME_REACH = 140; // pixels from its class

export class Plane {
  /** @type {Api.MapView} */
  points = { rows: [], x: [], y: [], codes: [], labeled: [], axes: [], classes: [] };
  /** @type {Set<number>} Row numbers. */
  selected = new Set();
  /** @type {Place[]} */
  lasso = [];
  /** @type {number | null} The code of a class. */
  highlighted = null;
  view = { zoom: 1, left: 0, top: 0 };
  frame = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.draw();
    new ResizeObserver(() => this.draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  reset() {
    this.view = { zoom: 1, left: 0, top: 0 };
    this.draw();
  }

  /** @param {number} right @param {number} down */
  pan(right, down) {
    this.view.left += right;
    this.view.top += down;
    this.draw();
  }

  /** @param {number} factor @param {Place} center */
  zoom(factor, [x, y] = this.middle) {
    const { zoom, left, top } = this.view;
    const by = Math.min(Math.max(zoom * factor, 0.5), 500) / zoom;
    this.view = { zoom: zoom * by, left: x - (x - left) * by, top: y - (y - top) * by };
    this.draw();
  }

  /** @returns {Place} */
  get middle() {
    return [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2];
  }

  /**
   * Each point's place on the canvas.
   * @returns {Place[]}
   */
  places() {
    const { zoom, left, top } = this.view;
    const [width, height] = this.middle.map((half) => 2 * (half - MARGIN));
    const { x, y } = this.points;
    return x.map((_, at) => [left + zoom * (MARGIN + x[at] * width), top + zoom * (MARGIN + y[at] * height)]);
  }

  /**
   * The point nearest to a place, or -1 if none is within `reach`.
   * @param {Place} place @param {number} reach
   */
  nearest([x, y], reach) {
    const distances = this.places().map((place) => Math.hypot(place[0] - x, place[1] - y));
    const least = distances.reduce((a, b) => Math.min(a, b), reach);
    return distances.indexOf(least);
  }

  /** @param {Place[]} outline */
  inside(outline) {
    const { context } = this;
    const path = pathOf(outline);
    context.resetTransform();
    return this.places().flatMap(([x, y], at) => (context.isPointInPath(path, x, y) ? [at] : []));
  }

  draw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.paint();
    });
  }

  paint() {
    const { canvas, context } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    const { color: ink, fontFamily } = getComputedStyle(canvas);
    const places = this.places();
    context.strokeStyle = ink;
    this.paintPoints(places);
    Object.assign(context, {
      globalAlpha: 1,
      fillStyle: ink,
      font: `500 12px ${fontFamily}`,
      textBaseline: "middle",
    });
    this.paintNames(places);
    context.setLineDash([5, 4]);
    context.stroke(pathOf(this.lasso));
  }

  /** @param {Place[]} places */
  paintPoints(places) {
    const { context } = this;
    const { rows, codes, labeled, classes } = this.points;
    const radius = Math.min(5, Math.max(1.5, 130 / Math.sqrt(rows.length)) * this.view.zoom ** 0.35);
    /** @param {number} at */
    const isFaint = (at) =>
      this.highlighted === null
        ? this.selected.size && !this.selected.has(rows[at])
        : codes[at] !== this.highlighted;
    /** @param {number} at @param {number} size @param {number} alpha */
    const dot = (at, size, alpha) => {
      context.globalAlpha = isFaint(at) ? 0.12 : alpha;
      context.fillStyle = classes[codes[at]]?.color ?? "#8a94a3";
      context.beginPath();
      context.arc(...places[at], size, 0, 2 * Math.PI);
      context.fill();
    };
    for (const at of places.keys()) dot(at, radius, 0.75);
    for (const at of labeled) {
      dot(at, radius + 1, 1);
      context.stroke();
    }
  }

  /**
   * Write each class's name on the nearest free spot, with a line to the class.
   * @param {Place[]} places
   */
  paintNames(places) {
    const { context } = this;
    /** @param {number} x @param {number} y */
    const cellOf = (x, y) => Math.floor(x / CELL) * 1e5 + Math.floor(y / CELL);
    const taken = new Set(places.map(([x, y]) => cellOf(x, y)));
    const [width, height] = this.middle.map((half) => 2 * half);
    const bySize = [...this.points.classes].sort((a, b) => b.count - a.count);
    for (const { name: whole, anchor } of bySize.slice(0, MOST_NAMES)) {
      if (anchor === null) continue;
      const name = whole.length > LONGEST_NAME ? `${whole.slice(0, LONGEST_NAME)}…` : whole;
      const length = context.measureText(name).width;
      for (const [x, y, left] of spotsAround(places[anchor], length)) {
        if (left < 0 || left + length > width || y < NAME_HEIGHT || y > height - NAME_HEIGHT) continue;
        const cells = cellsUnder(left, y, length).map((corner) => cellOf(...corner));
        if (cells.some((cell) => taken.has(cell))) continue;
        for (const cell of cells) taken.add(cell);
        context.fillText(name, left, y);
        context.globalAlpha = 0.3;
        context.stroke(pathOf([places[anchor], [x, y]]));
        context.globalAlpha = 1;
        break;
      }
    }
  }
}

/**
 * Spots on widening rings: where the line ends, and where the name starts.
 * @param {Place} center @param {number} length
 */
function* spotsAround([x, y], length) {
  for (let distance = 14; distance <= NAME_REACH; distance += 14) {
    for (let turn = 0; turn < 12; turn++) {
      const angle = ((turn + 0.5) * Math.PI) / 6;
      const right = distance * Math.cos(angle);
      const down = distance * Math.sin(angle);
      yield [x + right, y + down, right > 0 ? x + right + 3 : x + right - length - 3];
    }
  }
}

/** @param {number} left @param {number} middle @param {number} length */
function cellsUnder(left, middle, length) {
  /** @type {Place[]} */
  const corners = [];
  for (let x = left - CELL; x < left + length + 2 * CELL; x += CELL) {
    for (let y = middle - NAME_HEIGHT / 2; y < middle + NAME_HEIGHT / 2 + CELL; y += CELL)
      corners.push([x, y]);
  }
  return corners;
}

/** @param {Place[]} outline */
function pathOf(outline) {
  const path = new Path2D();
  for (const place of outline) path.lineTo(...place);
  return path;
}
