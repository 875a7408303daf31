// The typing box: asks for suggestions at every keystroke, and puts the accepted one into the text.
"use strict";

const box = document.getElementById("typing");
const list = document.getElementById("suggestions");
const FOLLOWING = 200;
const PATIENCE_MS = 2000;
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]$/u;
// What the list shows: the place that it is for, the words offered, and how to put each in.
let offer = { place: null, suggestions: [], edits: [] };
let chosen = 0;
let asked = null;
let dismissed = false;
// Where the space that came with an accepted word ends.
let spaceEnd = null;
// The marks that would take that space's place.
let closing = "";
// Where a dash that took its place ends.
let dashEnd = null;
// The text up to the end of an accepted word that takes no space after it.
let finished = null;
// The keys pressed since a Tab whose answer has not come yet, that Tab first.
let waiting = [];
let patience = null;
let hasLearned = false;

const snapshot = () => ({ value: box.value, start: box.selectionStart, end: box.selectionEnd });
const sides = () => [box.value.slice(0, box.selectionStart), box.value.slice(box.selectionEnd).slice(0, FOLLOWING)];
const place = () => (box.selectionStart === box.selectionEnd ? sides().join("\0") : null);

// A browser does not scroll to a caret that a script has set, so its height is measured with the rest cut off.
function show({ value, start, end }) {
  const top = box.scrollTop;
  box.value = value.slice(0, end);
  const bottom = box.scrollHeight;
  box.value = value;
  box.setSelectionRange(start, end);
  const isInSight = bottom > top + 2 * parseFloat(getComputedStyle(box).lineHeight) && bottom <= top + box.clientHeight;
  box.scrollTop = isInSight ? top : bottom - box.clientHeight;
}

// Our own history, since a browser's goes a letter at a time here, and selects what a suggestion replaced.
const edits = {
  past: [],
  future: [],
  run: null,
  // Edits of one kind in a row are undone together, up to the start of a word.
  note(kind, startsWord = false) {
    const isSameRun = kind && this.run?.kind === kind && this.run.caret === box.selectionStart && !startsWord;
    if (!isSameRun || box.selectionStart !== box.selectionEnd) this.past.push(snapshot());
    this.past.splice(0, this.past.length - 500);
    this.future = [];
    this.run = { kind };
  },
  step(from, to) {
    if (!from.length) return;
    to.push(snapshot());
    show(from.pop());
    this.run = finished = null;
    changed();
  },
  undo() {
    this.step(this.past, this.future);
  },
  redo() {
    this.step(this.future, this.past);
  },
};

function draw() {
  const shown = dismissed ? [] : offer.suggestions;
  list.dir = getComputedStyle(box).direction;
  list.replaceChildren(
    ...shown.map(({ word, probability }, at) => {
      const parts = [element("bdi", { className: "words" }, word), element("small", {}, percent(probability))];
      const option = element("span", { id: `suggestion-${at}`, className: "chip", role: "option" }, ...parts);
      option.ariaSelected = String(at === chosen);
      option.addEventListener("click", () => accept(at));
      return option;
    }),
  );
  if (shown.length) box.setAttribute("aria-activedescendant", `suggestion-${chosen}`);
  else box.removeAttribute("aria-activedescendant");
}

async function suggest() {
  // Until the model is learned, more requests would only use up the browser's few connections.
  if (asked === place() || (!hasLearned && list.ariaBusy === "true")) return;
  const here = (asked = place());
  const [before, following] = sides();
  list.ariaBusy = "true";
  let reply = { suggestions: [], edits: [] };
  let problem = null;
  if (here !== null) {
    const text = (before === finished ? `${before} ` : before).slice(-box.dataset.most).toWellFormed();
    await post("/api/predict", { text, following: following.toWellFormed() }).then(
      (answer) => (reply = answer),
      (error) => (problem = error.message),
    );
  }
  if (here !== asked) return;
  offer = { place: here, ...reply };
  hasLearned = true;
  list.ariaBusy = "false";
  chosen = 0;
  showError(problem);
  working.stop();
  draw();
  replay();
  suggest();
}

function changed() {
  if (edits.run) edits.run.caret = box.selectionStart;
  dismissed = false;
  spaceEnd = dashEnd = null;
  suggest();
}

function replace(start, end, text) {
  box.focus();
  box.setRangeText(text, start, end, "end");
  show(snapshot());
  changed();
}

function accept(at) {
  if (!offer.edits[at] || offer.place !== place()) return;
  const { before, insertion, after } = offer.edits[at];
  const start = box.selectionStart - before.length;
  finished = offer.separator && UNSPACED.test(insertion) ? box.value.slice(0, start) + insertion : null;
  closing = offer.closing;
  asked = undefined;
  edits.note(null);
  replace(start, box.selectionEnd + after.length, insertion);
  spaceEnd = insertion.endsWith(" ") ? box.selectionStart : null;
}

// A closing mark takes the place of the space that came with a word. The space moves on behind it, unless the mark
// goes on with the word, and so gives way to further marks, or to a space that is typed out of habit.
function typeAfterWord(key) {
  const { start, end } = snapshot();
  if (key === " " && dashEnd === start && start === end) {
    // A dash that is followed by a space joins nothing, so it gets back the space before it.
    replace(start - 1, end, ` ${box.value[start - 1]} `);
    return true;
  }
  if (spaceEnd !== start || start !== end || (key !== " " && !closing.includes(key))) return false;
  const space = key === " " || box.dataset.joining.includes(key) ? "" : " ";
  // Once it has closed a quotation, this mark would open the next.
  if (/["\p{Pi}\p{Pf}]/u.test(key)) closing = closing.replace(key, "");
  edits.note(null);
  replace(start - 1, end, key + space);
  if (space) spaceEnd = box.selectionStart;
  if (/\p{Pd}/u.test(key)) dashEnd = box.selectionStart;
  return true;
}

function replay() {
  while (waiting.length && (waiting[0] !== "Tab" || offer.place === place())) {
    const key = waiting.shift();
    const { start, end } = snapshot();
    if (key === "Tab") accept(chosen);
    else if (key === "Backspace") replace(start - ([...sides()[0].slice(-2)].pop() ?? "").length, end, "");
    else if (!typeAfterWord(key)) replace(start, end, key);
  }
}

// Held keys belong where they were typed, so they go in, without their Tabs, before anything can move the caret.
function stopWaiting() {
  waiting = waiting.filter((pressed) => pressed !== "Tab");
  replay();
}

box.addEventListener("keydown", (event) => {
  if (event.ctrlKey !== event.altKey || event.metaKey || /^(Arrow|Page|Home|End|Escape)/.test(event.key)) stopWaiting();
  if (event.isComposing || event.altKey) return;
  const key = event.key.toLowerCase();
  const count = dismissed ? 0 : offer.suggestions.length;
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return;
    if (key === "y" || event.shiftKey) edits.redo();
    else edits.undo();
  } else if (key === "escape") {
    dismissed = true;
    draw();
  } else if (key === "tab" && !event.shiftKey && !dismissed && place() !== null) {
    if (offer.place === place() && !count && !waiting.length) return;
    if (hasLearned) waiting.push("Tab");
    clearTimeout(patience);
    patience = setTimeout(stopWaiting, PATIENCE_MS);
    suggest();
    replay();
  } else if (count && !event.shiftKey && (key === "arrowdown" || (key === "arrowup" && chosen))) {
    chosen = (chosen + (key === "arrowdown" ? 1 : -1)) % count;
    draw();
  } else {
    return;
  }
  event.preventDefault();
});

box.addEventListener("beforeinput", (event) => {
  const kind = event.inputType;
  const key = { insertText: event.data, insertLineBreak: "\n", deleteContentBackward: "Backspace" }[kind];
  if (!key) stopWaiting();
  if (kind.startsWith("history")) edits[kind === "historyUndo" ? "undo" : "redo"]();
  else if (key && waiting.length) waiting.push(key);
  else if (!(key?.length === 1 && typeAfterWord(key))) {
    const startsWord = kind === "insertText" && /\s$/.test(sides()[0]) && /\S/.test(key);
    return edits.note(/Text$|^deleteContent/.test(kind) ? kind : null, startsWord);
  }
  event.preventDefault();
});

box.addEventListener("input", changed);
for (const moved of ["keyup", "click", "select"]) box.addEventListener(moved, suggest);
for (const moving of ["pointerdown", "compositionstart", "blur"]) box.addEventListener(moving, stopWaiting);
// Clicking a suggestion must not take the caret out of the box.
list.addEventListener("mousedown", (event) => event.preventDefault());

keepText(box);
asked = undefined;
working.follow("Learning from your text");
suggest();
