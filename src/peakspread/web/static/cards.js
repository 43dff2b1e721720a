// Show a row as what it is: its pictures, its texts, then its other columns as a record.

import { count, h, percent } from "./dom.js";
import { state } from "./server.js";

const LONG_TEXT = 240; // letters; a longer text is set in smaller type

/** @param {string | null} name */
export const colorOf = (name) => state.classes.find((known) => known.name === name)?.color ?? "";
/** @param {string | null} name */
export const className = (name) => h("span.class", { "--color": colorOf(name) }, h("bdi", {}, name));
/** @param {number} row */
export const rowName = (row) => `Row ${count(row + 1)}`;
/** @param {Api.Card} card @param {Api.Field} field @param {string} size */
export const pictureAddress = (card, field, size) =>
  `api/picture?${new URLSearchParams({ row: String(card.row), column: field.name, size })}`;

/**
 * The parts of a card. Columns past the first `most` of the record are folded away.
 * @param {Api.Card} card
 */
export function contents(card, { size = "small", most = Infinity } = {}) {
  /** @param {Api.Field["kind"]} kind */
  const ofKind = (kind) => card.fields.filter((field) => field.kind === kind);
  const texts = ofKind("text");
  const values = ofKind("value");
  const rest = values.slice(most);
  const omitted = card.omitted > 0 && h("p.note", {}, `And ${count(card.omitted)} that matter less.`);
  return [
    ofKind("picture").map((field) => picture(card, field, size)),
    texts.map(({ name, value }) => [
      (texts.length > 1 || !value) && h("p.note", {}, value ? name : `${name} is empty`),
      h(value.length > LONG_TEXT ? "p.text.long" : "p.text", { dir: "auto" }, value),
    ]),
    values.length > 0 && record(values.slice(0, most)),
    rest.length > 0 &&
      h("details", {}, h("summary", {}, `${count(rest.length)} more`), record(rest), omitted),
  ];
}

/** @param {Api.Card} card @param {Api.Field} field @param {string} size */
function picture(card, field, size) {
  const image = h("img", { src: pictureAddress(card, field, size), alt: field.value || field.name });
  image.onerror = () => image.replaceWith(h("p.warning.text", {}, `Cannot show the picture ${field.value}`));
  return image;
}

/** @param {Api.Field[]} fields */
function record(fields) {
  /** @param {Api.Field} field */
  const line = ({ name, value }) =>
    h("div", {}, h("dt", { dir: "auto" }, name), h("dd", { dir: "auto" }, value));
  return h("dl.record", {}, fields.map(line));
}

/**
 * A row's label or, failing that, the model's guess.
 * @param {Api.Card} card
 */
export function verdict({ label, guesses: [guess] }) {
  if (label === null) return guess && [className(guess.name), percent(guess.probability)];
  return [className(label), "labeled"];
}
