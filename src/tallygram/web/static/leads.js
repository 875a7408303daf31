// The overview's answers come one at a time, so that the page shows at once and other views do not queue behind them.
"use strict";

(async () => {
  for (const lead of document.querySelectorAll(".lead")) {
    const [link, answer] = [lead.querySelector("a"), lead.querySelector(".answer")];
    const reply = await fetch(`/chart${link.pathname}.html${link.search}`).catch(() => null);
    // This is the server's own markup, in which it has escaped the user's text. The view itself explains a failure.
    answer.innerHTML = reply?.ok ? await reply.text() : "";
  }
})();
