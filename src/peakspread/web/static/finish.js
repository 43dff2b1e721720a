// The Finish screen: download the results.

import { button, count, fill, h, note, panel, percent } from "./dom.js";
import { flush, isBlocked } from "./outbox.js";
import { Failure, state, writeDownload } from "./server.js";

const DOWNLOADS = [
  [
    "table",
    "The labeled table",
    "Every row with its class, the confidence, and whether you or the model labeled it.",
  ],
  ["labels", "Your labels", "Only the labels that were given, as a file for --labels."],
  ["model", "The model", "Labels new rows with peakspread predict, or in Python."],
  ["report", "The report", "One page to pass on. It shows some of the table's rows."],
];

const summary = h("section.panel.stack");
export const element = h("div.sheet.finish", {}, summary, h("div.columns", {}, DOWNLOADS.map(download)));

export function update() {
  const { labeled, rows, accuracy, store, removed } = state;
  const range = accuracy && `${percent(accuracy.low)} to ${percent(accuracy.high)}`;
  fill(
    summary,
    h("p.headline", {}, `${count(labeled)} labeled, ${count(rows - labeled)} left to the model`),
    accuracy &&
      h("p", {}, `It gets about ${percent(accuracy.estimate)} of those right (90% interval: ${range}).`),
    removed > 0 &&
      note(`${count(removed)} of the labels in your files are unused, since their class is deleted.`),
    note(
      "Your labels are kept in ",
      h("code", {}, store),
      ". Stop whenever you like: the same command carries on.",
    ),
  );
}

/** @param {string[]} download */
function download([kind, title, about]) {
  const outcome = h("p.note", { role: "status" });
  const start = button("Download", fetchFile, {
    className: "primary",
    ariaLabel: `Download ${title.toLowerCase()}`,
  });

  // The server writes the file first, so that a failure shows here and not as a broken download.
  async function fetchFile() {
    start.disabled = true;
    outcome.className = "note";
    fill(outcome, "Writing…");
    try {
      await flush();
      if (isBlocked()) throw new Failure("Some labels are not saved yet.");
      const { name } = await writeDownload(kind);
      h("a", { href: `api/downloads/${kind}`, download: name }).click();
      fill(outcome, name);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      outcome.className = "warning";
      fill(outcome, error.message);
    }
    start.disabled = false;
  }

  return panel(title, note(about), h("div.actions", {}, start, outcome));
}
