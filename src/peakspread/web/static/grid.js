// Rows with ticks, to be given one class at once.

import { className, contents, rowName, verdict } from "./cards.js";
import { button, count, counted, fill, h, isTyping, isWithin, key, note } from "./dom.js";
import { isBlocked, send } from "./outbox.js";
import { picker } from "./picker.js";

/** @type {Api.Listing} */
const NO_ROWS = { cards: [], total: 0, proposed: null };

/**
 * `onLabeled` is called once the labels are saved.
 * @param {string} id @param {() => unknown} onLabeled
 */
export function grid(id, onLabeled) {
  const cards = h("div.cards", { onchange: showActions });
  const actions = h("div.actions");
  const finder = picker({ id: `${id}-class`, placeholder: "Type a class for them", onPick: propose });
  const toolbar = h("div.toolbar", {}, actions, finder.element);
  /** @type {string | null} */
  let proposed = null;
  let page = NO_ROWS;
  /** @type {number[]} */
  let unseen = [];

  const boxes = () => [...cards.querySelectorAll("input")];
  /** @param {boolean} ticked */
  const rowsThat = (ticked) =>
    boxes()
      .filter((box) => box.checked === ticked)
      .map((box) => Number(box.value));

  /** @param {string} name */
  function propose(name) {
    proposed = name;
    showActions();
    document.getElementById(`${id}-confirm`)?.focus();
  }

  /** @param {boolean} ticked */
  function tickAll(ticked) {
    for (const box of boxes()) box.checked = ticked;
    showActions();
  }

  function showActions() {
    const ticked = rowsThat(true).length;
    const all = ticked === boxes().length;
    const as = proposed === null ? "…" : [" ", className(proposed), key("Enter")];
    const main = { id: `${id}-confirm`, className: "primary", disabled: !ticked || proposed === null };
    const whole = ticked + unseen.length;
    fill(
      actions,
      button([`Label ${counted(ticked, "row")} as`, as], () => confirm([]), main),
      unseen.length > 0 &&
        button(`Label all ${count(whole)}`, () => confirm(unseen), { disabled: proposed === null }),
      button(all ? "Untick all" : "Tick all", () => tickAll(!all), { id: `${id}-all` }),
    );
  }

  /** @param {number[]} others */
  async function confirm(others) {
    const rows = [...rowsThat(true), ...others];
    if (!rows.length || proposed === null || isBlocked() || toolbar.inert) return;
    // Confirming only the right guesses would flatter the estimate, so the wrong ones are asked next.
    const unticked = proposed === page.proposed ? rowsThat(false) : [];
    toolbar.inert = true;
    await send({ action: "label", label: proposed, rows, unticked, asked: "bulk" });
    await onLabeled();
    toolbar.inert = false;
  }

  /** @param {Api.Card} card */
  function tile(card) {
    const name = rowName(card.row);
    const checked = card.label === null; // a label is only replaced on purpose
    const box = h("input", { type: "checkbox", value: String(card.row), checked, ariaLabel: name });
    const link = h("a.row", { href: `#label?row=${card.row}`, tabIndex: -1, title: "Open this row" }, name);
    const likely = card.likely && note("Likely ", className(card.likely));
    return h("label.card", {}, box, contents(card), likely, h("footer", {}, verdict(card), link));
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (isTyping(event) || event.repeat || toolbar.hidden) return;
    const at = boxes().indexOf(/** @type {HTMLInputElement} */ (event.target));
    const across = getComputedStyle(cards).gridTemplateColumns.split(" ").length;
    const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    if (move) boxes()[at < 0 ? 0 : at + move]?.focus();
    else if (event.key === "Enter" && !isWithin(event, "a, button")) confirm([]);
    else if (event.key === "o" && at >= 0) location.hash = `label?row=${boxes()[at].value}`;
    else return;
    event.preventDefault();
  }

  /**
   * `others` are rows that belong with the page's but are not shown.
   * @param {Api.Listing} next @param {number[]} others
   */
  function show(next, others = []) {
    page = next;
    unseen = others;
    proposed = next.proposed;
    toolbar.hidden = !page.cards.length;
    fill(cards, page.cards.map(tile));
    showActions();
  }

  const clear = () => show(NO_ROWS);
  clear();
  return { toolbar, cards, show, clear, onKey };
}
