// What every page has: the progress bar, the settings form and the copy button. Text is only ever set as text.
"use strict";

const working = {
  box: document.getElementById("working"),
  turn: 0,
  show(task, share) {
    const bar = this.box.querySelector("progress");
    this.box.querySelector("span").textContent = task;
    if (share == null) bar.removeAttribute("value");
    else bar.value = share;
    this.box.hidden = false;
  },
  // Shows the server's progress until `stop`, once the wait has proved to be long.
  async follow(fallback = "Working") {
    const turn = ++this.turn;
    while (true) {
      await new Promise((wake) => setTimeout(wake, 300));
      if (turn !== this.turn) return;
      const status = await fetch("/api/status").then((reply) => reply.json()).catch(() => ({}));
      if (turn === this.turn) this.show(status.task ?? fallback, status.progress);
    }
  },
  stop() {
    this.turn++;
    this.box.hidden = true;
  },
};

const NO_ANSWER = "Tallygram does not answer; check that it is still running.";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showError(message, box = document.querySelector(".error")) {
  box.textContent = message ?? "";
  box.hidden = !message;
}

async function failure(reply) {
  const isJson = reply.headers.get("content-type")?.includes("json");
  return new Error(isJson ? (await reply.json()).detail : await reply.text());
}

async function post(path, body) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetch(path, request).catch(() => Promise.reject(new Error(NO_ANSWER)));
  if (!reply.ok) throw await failure(reply);
  return reply.json();
}

function percent(share) {
  return share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

addEventListener("pageshow", (event) => event.persisted && working.stop());
addEventListener("keydown", (event) => event.key === "Escape" && working.stop());

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href^='/']");
  if (link?.hasAttribute("download")) {
    event.preventDefault();
    await download(link);
  } else if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    working.follow();
  }
  const copy = event.target.closest("[data-copy]");
  if (copy) {
    await navigator.clipboard.writeText(copy.parentElement.querySelector("code").textContent);
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  }
});

// Going through a script lets a long export show progress, and a refused one say why.
async function download(link) {
  document.getElementById("download-error")?.remove();
  working.follow("Exporting");
  try {
    const reply = await fetch(link.href).catch(() => Promise.reject(new Error(NO_ANSWER)));
    if (!reply.ok) throw await failure(reply);
    if (reply.redirected) return location.assign(reply.url);
    const href = URL.createObjectURL(await reply.blob());
    element("a", { href, download: link.pathname.split("/").pop() }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    link.parentElement.after(element("p", { id: "download-error", className: "error", role: "alert" }, error.message));
  } finally {
    working.stop();
  }
}

for (const form of document.querySelectorAll("form.settings")) {
  // Arrow keys change a closed list at every press, so the keyboard waits for Enter.
  let byKeyboard = false;
  const stale = new Set();
  form.addEventListener("pointerdown", () => (byKeyboard = false));
  form.addEventListener("keydown", (event) => {
    byKeyboard = true;
    if (event.key === "Enter" && event.target.matches("select")) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
  form.addEventListener("change", ({ target }) => {
    for (const name of target.dataset.resets?.split(" ") ?? []) stale.add(name);
    if (!byKeyboard && target.matches("select, [type=checkbox]")) form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const filled = [...new FormData(form)].filter(([name, value]) => value && !stale.has(name));
    working.follow();
    location.assign(`${form.getAttribute("action")}?${new URLSearchParams(filled)}`);
  });
}

document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
const match = document.getElementById("match");
if (match?.getBoundingClientRect().bottom > 0.8 * innerHeight) match.scrollIntoView({ block: "center" });
