// The Progress screen: how good the result is, and where to look next.

import { className } from "./cards.js";
import { addClass, classTable, rowsLink } from "./classes.js";
import { curve } from "./curve.js";
import { button, counted, empty, fill, h, note, panel, percent } from "./dom.js";
import { get, latestOnly, state } from "./server.js";

/** @import { Child } from "./dom.js" */

export const element = h("div.sheet", {}, empty("Weighing the labels…"));
let shown = -1; // the fit whose findings are on the screen

const showProgress = latestOnly(show, (message) => fill(element, empty("Cannot show the progress", message)));

export function update() {
  if (shown !== state.fitted) showProgress(get("progress"));
  shown = state.fitted;
}

/** @param {Api.ProgressView} found */
function show(found) {
  const about =
    "Precision: how many rows given the class belong to it. Recall: how many of its rows were found.";
  fill(
    element,
    h("div.columns", {}, accuracy(found), growth(found.curve)),
    h("div.columns", {}, confused(found.confused), suspects(found.suspects), newGroups(found.new_groups)),
    h(
      "section.panel.stack",
      {},
      h("div.heading", {}, h("h2", {}, "Classes"), button("Add a class", addClass, { id: "add-class" })),
      found.classes.length
        ? [note(about, " Ranges are 90% intervals."), classTable(found.classes)]
        : note("None yet."),
    ),
  );
}

/** @param {Api.Verdict} verdict */
function accuracy({ headline, basis, warning, advice }) {
  return panel(
    "Accuracy",
    h("p.headline", {}, headline),
    note(basis),
    warning && h("p.warning", {}, warning),
    advice.length > 0 && [h("h2", {}, "When to stop"), h("p", {}, advice.join(" "))],
  );
}

/** @param {Api.CurvePoint[]} points */
function growth(points) {
  const waiting = note("The curve starts once there are estimates to compare.");
  return panel(
    "As labels grow",
    points.length > 1 ? [curve(points), note("The band is the 90% interval.")] : waiting,
  );
}

/** @param {string} title @param {string} about @param {string} nothing @param {Child[]} items */
function links(title, about, nothing, items) {
  const list = h(
    "ul.links",
    {},
    items.map((item) => h("li", {}, item)),
  );
  return panel(title, note(items.length ? about : nothing), list);
}

/** @param {Api.ConfusedPair[]} pairs */
function confused(pairs) {
  /** @param {Api.ConfusedPair} pair */
  const link = ({ actual, predicted, share }) =>
    rowsLink(
      { class: predicted, rival: actual },
      h("span.sentence", {}, className(actual), " taken for ", className(predicted)),
      h("span.number", {}, percent(share, 1)),
    );
  return links("Confused classes", "With their share of the table.", "No pair stands out.", pairs.map(link));
}

/** @param {Api.ShownSuspect[]} labels */
function suspects(labels) {
  /** @param {Api.ShownSuspect} suspect */
  const link = ({ row, given, likely, preview }) =>
    h(
      "a",
      { href: `#label?row=${row}` },
      h("span.sentence", {}, className(given), " may be ", className(likely), h("span.note", {}, preview)),
    );
  const all =
    labels.length > 1 ? [rowsLink({ suspects: "" }, `See all ${counted(labels.length, "row")}`)] : [];
  const items = [...labels.filter(({ preview }) => preview).map(link), ...all];
  return links("Labels to check", "The other rows contradict these.", "No label looks wrong.", items);
}

/** @param {Api.ShownGroup[]} groups */
function newGroups(groups) {
  /** @param {Api.ShownGroup} group */
  const link = ({ share, rows, preview }) =>
    rowsLink({ group: rows.join(" ") }, h("span", {}, preview), h("span.number", {}, percent(share, 1)));
  return links("Possible new classes", "Groups that no label vouches for.", "None found.", groups.map(link));
}
