// The typing box: asks for suggestions at every keystroke, and puts the accepted one into the text.
"use strict";

const box = document.getElementById("typing");
const list = document.getElementById("suggestions");
const FOLLOWING = 200;
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]$/u;
// What the list shows: the place that it is for, the words offered, and how to put each in.
let offer = { place: null, suggestions: [], edits: [] };
let chosen = 0;
let asked = null;
let dismissed = false;
// Where the space that came with an accepted word ends.
let spaceEnd = null;
// The text up to the end of an accepted word that takes no space after it.
let finished = null;
// The keys pressed since a Tab whose answer has not come yet, that Tab first.
let waiting = [];

const snapshot = () => ({ value: box.value, start: box.selectionStart, end: box.selectionEnd });
const sides = () => [box.value.slice(0, box.selectionStart), box.value.slice(box.selectionEnd).slice(0, FOLLOWING)];
const place = () => (box.selectionStart === box.selectionEnd ? sides().join("\0") : null);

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
    const { value, start, end } = from.pop();
    box.value = value;
    box.setSelectionRange(start, end);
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
  if (asked === place()) return;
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
  list.ariaBusy = "false";
  chosen = 0;
  showError(problem);
  working.stop();
  draw();
  replay();
}

function changed() {
  if (edits.run) edits.run.caret = box.selectionStart;
  dismissed = false;
  spaceEnd = null;
  suggest();
}

function replace(start, end, text) {
  box.focus();
  box.setRangeText(text, start, end, "end");
  changed();
}

function accept(at) {
  if (!offer.edits[at] || offer.place !== place()) return;
  const { before, insertion, after } = offer.edits[at];
  const start = box.selectionStart - before.length;
  finished = offer.separator && UNSPACED.test(insertion) ? box.value.slice(0, start) + insertion : null;
  asked = undefined;
  edits.note(null);
  replace(start, box.selectionEnd + after.length, insertion);
  spaceEnd = insertion.endsWith(" ") ? box.selectionStart : null;
}

// A closing mark takes the place of the space that came with a word. The space moves on behind it, unless the mark
// goes on with the word, and so gives way to further marks, or to a space that is typed out of habit.
function typeAfterWord(key) {
  if (spaceEnd !== box.selectionStart || spaceEnd !== box.selectionEnd) return false;
  const isOpenQuote = sides()[0].split('"').length % 2 === 0;
  if (key !== " " && !box.dataset.closing.includes(key) && !(key === '"' && isOpenQuote)) return false;
  const space = " '\u2019\n".includes(key) ? "" : " ";
  edits.note(null);
  replace(spaceEnd - 1, spaceEnd, key + space);
  spaceEnd = space ? box.selectionStart : null;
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

box.addEventListener("keydown", (event) => {
  if (event.isComposing || event.altKey) return;
  const key = event.key.toLowerCase();
  const count = dismissed ? 0 : offer.suggestions.length;
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return;
    if (key === "y" || event.shiftKey) edits.redo();
    else edits.undo();
  } else if (key === "escape") {
    dismissed = true;
    waiting = waiting.filter((pressed) => pressed !== "Tab");
    replay();
    draw();
  } else if (key === "tab" && !event.shiftKey && !dismissed && place() !== null) {
    if (offer.place === place() && !count && !waiting.length) return;
    waiting.push("Tab");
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
// Clicking a suggestion must not take the caret out of the box.
list.addEventListener("mousedown", (event) => event.preventDefault());

keepText(box);
asked = undefined;
working.follow("Learning from your text");
suggest();
