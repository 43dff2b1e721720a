// The In bulk screen: pages of similar rows, or the rows that a search or a link asks for.

import { className } from "./cards.js";
import { button, count, counted, empty, fill, h, note } from "./dom.js";
import { grid } from "./grid.js";
import { flush } from "./outbox.js";
import { get, latestOnly, state } from "./server.js";

const TYPING_PAUSE_MS = 200;
/** @param {string} value @param {string} words */
const option = (value, words) => h("option", { value }, words);

const filters = {
  text: h("input", { type: "search", placeholder: "Search the cells", ariaLabel: "Search the cells" }),
  class: h("select", { ariaLabel: "Class" }),
  confidence: h(
    "select",
    { ariaLabel: "Confidence" },
    option("", "Any confidence"),
    option("0-0.5", "Below 50%"),
    option("0.5-0.9", "50% to 90%"),
    option("0.9-1", "90% or more"),
  ),
  status: h(
    "select",
    { ariaLabel: "Status" },
    option("", "Labeled or not"),
    option("unlabeled", "Unlabeled"),
    option("labeled", "Labeled"),
    option("skipped", "Skipped"),
  ),
};
const heading = h("div.heading");
const rows = grid("bulk", load);
let query = new URLSearchParams();
let page = 0;
let typing = 0;

export const element = h(
  "div.sheet.bulk",
  {},
  h("div.filters", { oninput: search }, Object.values(filters)),
  heading,
  rows.toolbar,
  rows.cards,
);
export const onKey = rows.onKey;

/** @param {URLSearchParams} parameters */
export function enter(parameters) {
  query = parameters;
  page = 0;
  fill(
    filters.class,
    option("", "Any class"),
    state.classes.map(({ name }) => option(name, name)),
  );
  for (const [name, control] of Object.entries(filters)) control.value = query.get(name) ?? "";
  rows.clear();
  fill(heading, note("Finding rows…"));
  load();
}

function search() {
  const chosen = Object.entries(filters).map(([name, control]) => [name, control.value]);
  query = new URLSearchParams(chosen.filter(([, value]) => value));
  page = 0;
  history.replaceState(null, "", `#bulk?${query}`);
  clearTimeout(typing);
  typing = setTimeout(load, TYPING_PAUSE_MS);
}

const showPage = latestOnly(show, (message) => {
  rows.clear();
  fill(heading, empty("Cannot list the rows", message));
});

async function load() {
  await flush(); // a row may just have been labeled on its own
  return showPage(get(query.size ? "rows" : "similar", `${query}&page=${page}`));
}

/** @param {number} by */
function turn(by) {
  page += by;
  load();
}

/** @param {Api.Page} found */
function show(found) {
  page = found.page;
  rows.show(found);
  if (!found.cards.length) return fill(heading, nothing());
  const hint = "Untick the wrong ones: arrow keys move, Space ticks, O opens a row.";
  const sample =
    state.sampled < state.rows && query.size > 0 && ` Found in a sample of ${count(state.sampled)} rows.`;
  fill(
    heading,
    h("div", {}, h("h2", {}, title(found)), note(hint, sample)),
    page > 0 && button("Previous", () => turn(-1), { id: "previous" }),
    found.more && button(query.size ? "Next" : "Other rows", () => turn(1), { id: "next" }),
  );
}

/** @param {Api.Page} page */
function title({ total, proposed }) {
  if (!query.size)
    return proposed === null ? "Rows that are alike" : ["Are these all ", className(proposed), "?"];
  const rowCount = counted(total, "row");
  if (query.has("suspects")) return `${counted(total, "label")} to check`;
  if (query.has("group")) return "Typical rows of a possible new class";
  if (!query.has("rival")) return rowCount;
  return [`${rowCount} between `, className(query.get("class")), " and ", className(query.get("rival"))];
}

function nothing() {
  if (query.size) return empty("No row matches", "Try fewer words, or another filter.");
  if (state.classes.length) return empty("No rows to propose", "Search above, or label single rows first.");
  return empty("Label a few rows first", "Then similar rows are proposed here, a page at a time.");
}
