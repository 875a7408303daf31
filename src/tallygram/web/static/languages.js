// Names the language of pasted text as it changes.
"use strict";

const pasted = document.getElementById("pasted");
const answer = document.getElementById("languages");
const hint = answer.firstElementChild;

pasted.addEventListener("input", async () => {
  const text = pasted.value;
  let shown = [hint];
  try {
    if (text.trim()) {
      const [{ candidates }] = await post("/api/detect", { texts: [text.toWellFormed()], top: 5 });
      shown = candidates
        .filter(({ confidence }, place) => !place || confidence >= 0.005)
        .map(({ name, confidence }) =>
          element("span", { className: "chip" }, name, confidence ? element("small", {}, percent(confidence)) : ""),
        );
    }
  } catch (error) {
    shown = [element("p", { className: "error" }, error.message)];
  }
  if (text === pasted.value) answer.replaceChildren(...shown);
});
