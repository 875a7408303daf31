// Names the language of pasted text as it changes, and that of each stretch of a mixed one.
"use strict";

const pasted = document.getElementById("pasted");
const answer = document.getElementById("languages");
const stretches = document.getElementById("stretches");
const hint = answer.firstElementChild;
const MOST_STRETCHES = 200;

function stretchesOf(text, spans) {
  const codes = [...new Set(spans.map(({ language }) => language))];
  const characters = [...text];
  const shown = (codes.length > 1 ? spans : []).slice(0, MOST_STRETCHES).map(({ start, end, language, name }) => {
    const words = element("span", { className: "words", dir: "auto" }, characters.slice(start, end).join("").trim());
    return element("p", { className: `colour-${codes.indexOf(language) % 8}` }, element("strong", {}, name), words);
  });
  const note = element("div", { className: "note" }, `These are the first ${MOST_STRETCHES} of ${spans.length}.`);
  return shown.length && spans.length > MOST_STRETCHES ? [...shown, note] : shown;
}

async function identify() {
  const text = pasted.value;
  let [shown, parts] = [[hint], []];
  try {
    if (text.trim()) {
      const [{ candidates, spans }] = await post("/api/detect", { texts: [text.toWellFormed()], top: 5, spans: true });
      shown = candidates
        .filter(({ confidence }, place) => !place || confidence >= 0.005)
        .map(({ name, confidence }) =>
          element("span", { className: "chip" }, name, confidence ? element("small", {}, percent(confidence)) : ""),
        );
      parts = stretchesOf(text, spans);
    }
  } catch (error) {
    shown = [element("p", { className: "error" }, error.message)];
  }
  if (text !== pasted.value) return;
  answer.replaceChildren(...shown);
  stretches.replaceChildren(...parts);
  stretches.hidden = !parts.length;
}

keepText(pasted);
pasted.addEventListener("input", identify);
identify();
