// The Label screen: one row at a time. The next rows are already here, so a key never waits for the server.

import { className, colorOf, contents, pictureAddress, rowName } from "./cards.js";
import { bar, blur, button, empty, fill, h, isTyping, isWithin, key, note, percent } from "./dom.js";
import { history } from "./history.js";
import { isBlocked, outbox, send, undo } from "./outbox.js";
import { picker } from "./picker.js";
import { get, latestOnly, state } from "./server.js";

/** @typedef {{ name: string, key: string }} Choice */

const KEYS = [..."1234567890"];
const OPEN_COLUMNS = 16;
/** @type {Record<string, number>} */
const SCROLLS = { ArrowUp: -80, ArrowDown: 80 };
/** @type {Partial<Record<Api.Card["asked"], string>>} */
const REASONS = {
  suggested: "Suggested: its label should teach the model most",
  audit: "Random check: the guess is hidden, to keep the estimate honest",
  unticked: "You unticked this row. What is it?",
  chosen: "Chosen by you",
};

const stage = h("section.panel.stage", { ariaLive: "polite" });
const choices = h("div.choices");
const past = h("div.scroll");
const finder = picker({
  id: "find-class",
  placeholder: "Type to find a class or make a new one",
  onPick: (label) => answer({ action: "label", label }),
  likely: () => card?.guesses.map(({ name }) => name) ?? [],
});
const skip = () => answer({ action: "skip" });
const clear = button("Remove label", () => answer({ action: "clear" }));
const controls = h(
  "div.controls",
  {},
  finder.element,
  clear,
  button([key("←"), "Undo"], goBack),
  button(["Skip", key("→")], skip),
);

/** @type {Api.Card | null} */
let card = null;
/** @type {Choice[]} */
let keyed = []; // fixed while a row is shown, so that no key changes its meaning under the user's finger
/** @type {string | undefined} */
let shownAfter; // the latest step when the row came up
let waiting = false;
let listed = "";

export const element = h(
  "div.labeling",
  {},
  h("div.desk", {}, stage, h("section.panel.stack", { ariaLabel: "Classes" }, controls, choices)),
  h("aside.panel.stack", {}, h("h2", {}, "History"), past),
);

/** @param {URLSearchParams} parameters */
export function enter(parameters) {
  if (parameters.has("row")) open({ row: Number(parameters.get("row")) });
  else if (card?.asked !== "audit") show(null); // it may have been labeled on another screen
}

export function update() {
  const [latest] = state.history;
  if (latest?.row === card?.row && latest?.id !== shownAfter) card = null; // another tab has answered it
  if (!card && !waiting) show(upcoming()[0]);
  else if (card && state.classes.length <= KEYS.length) showChoices();
  const listing = JSON.stringify([state.history, state.classes.length]);
  if (listing !== listed) fill(past, history(open));
  listed = listing;
  for (const next of upcoming().slice(0, 3)) preload(next);
}

function upcoming() {
  const answered = new Set(outbox.steps.flatMap((step) => ("rows" in step ? step.rows : [])));
  return state.queue.filter(({ row }) => !answered.has(row));
}

/** @param {Api.Card} next */
function preload(next) {
  for (const field of next.fields) {
    if (field.kind === "picture") new Image().src = pictureAddress(next, field, "large");
  }
}

/** @param {Api.Card | null | undefined} next */
function show(next) {
  card = next ?? null;
  waiting = false;
  shownAfter = state.history[0]?.id;
  stage.dataset.row = String(card?.row ?? "");
  stage.dataset.asked = card?.asked ?? "";
  clear.hidden = !card?.label;
  showChoices();
  if (!card) return fill(stage, nothingToAsk());
  const reason = card.label === null ? REASONS[card.asked] : ["Labeled ", className(card.label)];
  const shown = h("div.shown", { tabIndex: 0 }, contents(card, { size: "large", most: OPEN_COLUMNS }));
  fill(stage, h("header", {}, h("span.reason", {}, reason), note(rowName(card.row))), shown);
}

function nothingToAsk() {
  if (state.behind || outbox.steps.length) return empty("Choosing the next row…");
  return empty("No row is left to ask about", h("a", { href: "#finish" }, "Download the result"), ".");
}

/** A few classes keep their keys. Of many, the likeliest get them. */
function showChoices() {
  const names = state.classes.map(({ name }) => name);
  const guesses = card?.guesses ?? [];
  const offered = names.length <= KEYS.length ? names : guesses.map(({ name }) => name);
  const areKeys = offered.every((name) => KEYS.includes(name));
  keyed = card ? offered.map((name, at) => ({ name, key: areKeys ? name : KEYS[at] })) : [];
  const hint = names.length
    ? "Type a few letters of this row's class."
    : "Type this row's class, then press Enter.";
  fill(choices, keyed.length ? keyed.map((choice) => choiceButton(choice, guesses)) : card && note(hint));
}

/** @param {Choice} choice @param {Api.Guess[]} guesses */
function choiceButton({ name, key: digit }, guesses) {
  const guess = guesses.find((other) => other.name === name);
  const isBest = guess && guess === guesses[0];
  const parts = [
    key(digit),
    className(name),
    isBest && key("Enter"),
    guess && [h("span.number", {}, percent(guess.probability)), bar(guess.probability, colorOf(name))],
  ];
  const properties = { id: `choice-${digit}`, className: isBest ? "best" : "" };
  return button(parts, () => answer({ action: "label", label: name }), properties);
}

/** @param {Pick<Api.RowsStep, "action" | "label">} step */
function answer(step) {
  if (!card || waiting || isBlocked()) return;
  const { row, asked } = card;
  card = null;
  blur(); // or Enter would press a clicked button again
  send({ ...step, rows: [row], asked });
  if (location.hash.includes("row=")) window.history.back();
}

const showCard = latestOnly(show, (message) => {
  show(null);
  fill(stage, empty("Cannot show that row", message));
});

/** @param {{ row: number | null, asked?: string | null }} step */
function open({ row, asked }) {
  waiting = true;
  blur();
  return showCard(get("card", `row=${row}&asked=${asked ?? "chosen"}`));
}

async function goBack() {
  if (waiting) return;
  waiting = true;
  const step = await undo();
  if (step?.count === 1) return open(step);
  show(card ?? upcoming()[0]);
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  if (isTyping(event) || event.repeat) return;
  const choice = keyed.find((other) => other.key === event.key);
  const confirms = event.key === "Enter" && !isWithin(event, "a, button, summary");
  const label = choice?.name ?? (confirms ? card?.guesses[0]?.name : undefined);
  if (event.ctrlKey || event.metaKey) {
    if (event.key !== "z") return;
    goBack();
  } else if (label !== undefined) answer({ action: "label", label });
  else if (event.key === "ArrowRight") skip();
  else if (event.key === "ArrowLeft") goBack();
  else if (event.key in SCROLLS) stage.querySelector(".shown")?.scrollBy(0, SCROLLS[event.key]);
  else if (event.key === "/") finder.input.focus();
  else return /^(\S|Dead|Process)$/u.test(event.key) && finder.input.focus(); // the letter lands in the box
  event.preventDefault();
}
