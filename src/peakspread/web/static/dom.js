// Build elements. Strings become text nodes, so nothing from the table is ever read as markup.

/** An element from a selector such as "p.note". Properties that start with -- are CSS variables. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else element[name] = value;
  }
  return fill(element, children);
}

/** Replace the children, leaving out false and null. The focus stays on the control of the same id. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  return element;
}

export const note = (...words) => h("p.note", {}, words);
export const key = (name) => h("kbd", {}, name);
export const button = (words, onclick, properties = {}) => h("button", { onclick, ...properties }, words);
export const panel = (title, ...parts) => h("section.panel.stack", {}, h("h2", {}, title), parts);
export const empty = (title, ...words) => h("div.empty", {}, h("h2", {}, title), note(words));

export const count = (number) => number.toLocaleString("en-US");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const bar = (share, color = "") => h("span.bar", { "--share": percent(share, 1), "--color": color });

/** Whether a key press belongs to a text box or a dialog, and so is no shortcut. */
export const isTyping = (event) => event.target.closest("input:not([type=checkbox]), select, dialog");
