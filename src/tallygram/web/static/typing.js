// The typing box: asks for suggestions at every keystroke, and puts the accepted one into the text.
"use strict";

const box = document.getElementById("typing");
const list = document.getElementById("suggestions");
// What the list shows: the text before the caret, the unfinished word at its end, and the words offered.
let offer = { before: null, typed: "", separator: " ", suggestions: [] };
let chosen = 0;
let asked = null;
let answered = Promise.resolve();
let dismissed = false;
// Where the space that followed an accepted word ends.
let spaceEnd = null;
// The text up to the end of an accepted word that takes no space after it.
let finished = null;

const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]$/u;
const beforeCaret = () => box.value.slice(0, box.selectionStart);

function draw() {
  const shown = dismissed ? [] : offer.suggestions;
  list.dir = getComputedStyle(box).direction;
  list.replaceChildren(
    ...shown.map(({ word, probability }, place) => {
      const parts = [element("bdi", { className: "words" }, word), element("small", {}, percent(probability))];
      const option = element("span", { id: `suggestion-${place}`, className: "chip", role: "option" }, ...parts);
      option.ariaSelected = String(place === chosen);
      option.addEventListener("click", () => accept(place));
      return option;
    }),
  );
  if (shown.length) box.setAttribute("aria-activedescendant", `suggestion-${chosen}`);
  else box.removeAttribute("aria-activedescendant");
}

async function request(before) {
  try {
    const text = (before === finished ? `${before} ` : before).slice(-box.dataset.most).toWellFormed();
    const reply = await post("/api/predict", { text });
    if (before !== asked) return;
    offer = { before, ...reply };
    showError(null);
  } catch (error) {
    if (before !== asked) return;
    offer = { ...offer, before, suggestions: [] };
    showError(error.message);
  }
  working.stop();
  chosen = 0;
  draw();
}

function suggest() {
  if (asked === beforeCaret()) return;
  asked = beforeCaret();
  answered = request(asked);
}

function replace(start, end, text) {
  box.focus();
  box.setSelectionRange(start, end);
  // Unlike setting the value, this can be undone.
  document.execCommand("insertText", false, text);
}

function accept(place) {
  const suggestion = offer.suggestions[place];
  if (!suggestion || offer.before !== beforeCaret()) return;
  const { before, typed } = offer;
  const separator = UNSPACED.test(suggestion.word) ? "" : offer.separator;
  const start = before.length - typed.length;
  const gap = !typed && /[\p{L}\p{N}.,;:!?)]$/u.test(before) ? separator : "";
  const isSpaced = separator && box.value[box.selectionEnd] === separator;
  finished = offer.separator && !separator ? before.slice(0, start) + suggestion.word : null;
  asked = null;
  replace(start, box.selectionEnd + Number(Boolean(isSpaced)), gap + suggestion.word + separator);
  spaceEnd = separator ? box.selectionStart : null;
}

box.addEventListener("keydown", async (event) => {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const count = dismissed ? 0 : offer.suggestions.length;
  const isAtEnd = box.selectionStart === box.value.length && !event.shiftKey;
  if (event.key === "Escape") {
    dismissed = true;
    draw();
  } else if (event.key === "Tab" && !event.shiftKey && count) {
    event.preventDefault();
    // A quick typist can press Tab before the last keystroke has its answer.
    const before = beforeCaret();
    suggest();
    if (offer.before !== before) await answered;
    if (beforeCaret() === before) accept(chosen);
  } else if (count && isAtEnd && (event.key === "ArrowDown" || (event.key === "ArrowUp" && chosen))) {
    event.preventDefault();
    chosen = (chosen + (event.key === "ArrowDown" ? 1 : -1)) % count;
    draw();
  } else if (/^[.,;:!?]$/.test(event.key) && spaceEnd === box.selectionStart) {
    event.preventDefault();
    replace(spaceEnd - 1, spaceEnd, `${event.key} `);
  }
});

box.addEventListener("input", () => {
  dismissed = false;
  spaceEnd = null;
  suggest();
});
for (const moved of ["keyup", "click"]) box.addEventListener(moved, suggest);
// Clicking a suggestion must not take the caret out of the box.
list.addEventListener("mousedown", (event) => event.preventDefault());

working.follow("Learning from your text");
suggest();
