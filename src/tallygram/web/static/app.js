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
  const json = { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const request = { method: "POST", ...(body instanceof FormData ? { body } : json) };
  const reply = await fetch(path, request).catch(() => Promise.reject(new Error(NO_ANSWER)));
  if (!reply.ok) throw await failure(reply);
  return reply.json();
}

function percent(share) {
  return share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

// The text of a box lasts through Back and a reload, in this tab only.
function keepText(box) {
  box.value = sessionStorage.getItem(box.id) ?? "";
  addEventListener("pagehide", () => sessionStorage.setItem(box.id, box.value));
}

addEventListener("pageshow", (event) => event.persisted && working.stop());
// A map that is zoomed keeps its middle in view, and is found there again on coming back.
for (const map of document.querySelectorAll(".map")) {
  const view = map.querySelector(".scroll");
  // An address may spell one map in several ways, so it is known by its words.
  const words = view.textContent;
  const kept = JSON.parse(sessionStorage.getItem(`map${location.pathname}`));
  let middle = kept?.words === words ? kept.middle : [0.5, 0.5];
  if (kept?.words === words && kept.zoom) map.elements.zoom.value = kept.zoom;
  addEventListener("pagehide", () => {
    sessionStorage.setItem(`map${location.pathname}`, JSON.stringify({ words, middle, zoom: map.elements.zoom?.value }));
  });
  const centre = () => view.scrollTo(middle[0] * view.scrollWidth - view.clientWidth / 2, middle[1] * view.scrollHeight - view.clientHeight / 2);
  view.addEventListener("scroll", () => {
    middle = [(view.scrollLeft + view.clientWidth / 2) / view.scrollWidth, (view.scrollTop + view.clientHeight / 2) / view.scrollHeight];
  });
  map.addEventListener("change", centre);
  centre();
}
addEventListener("keydown", (event) => event.key === "Escape" && working.stop());

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href^='/']");
  if (link?.hasAttribute("download")) {
    event.preventDefault();
    await download(new URL(link.href), link.parentElement);
  } else if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    if (link.pathname === "/document" && location.pathname !== "/document") sessionStorage.setItem("opened", link.getAttribute("href"));
    working.follow();
  }
  const copy = event.target.closest("[data-copy]");
  if (copy) {
    await navigator.clipboard.writeText(copy.parentElement.querySelector("code").textContent);
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  }
});

// Going through a script lets a long export show progress, a refused one say why, and a chart bring its notice.
async function download(address, place) {
  const say = (message, className) => place.after(element("p", { id: "download-message", className, role: "alert" }, message));
  document.getElementById("download-message")?.remove();
  working.follow("Exporting");
  try {
    const reply = await fetch(address).catch(() => Promise.reject(new Error(NO_ANSWER)));
    if (!reply.ok) throw await failure(reply);
    if (reply.redirected) return location.assign(reply.url);
    const href = URL.createObjectURL(await reply.blob());
    element("a", { href, download: address.pathname.split("/").pop() }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    const notice = reply.headers.get("tallygram-notice");
    if (notice) say(decodeURIComponent(notice), "notice");
  } catch (error) {
    say(error.message, "error");
  } finally {
    working.stop();
  }
}

for (const form of document.querySelectorAll(".saving form")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    download(new URL(`${event.submitter.formAction}?${new URLSearchParams(new FormData(form))}`), form);
  });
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
  form.addEventListener("change", async ({ target }) => {
    for (const name of target.dataset.resets?.split(" ") ?? []) stale.add(name);
    if (target.files?.length) await sendFile(form, target);
    else if (!byKeyboard && target.matches("select, [type=checkbox]")) form.requestSubmit();
  });
  form.addEventListener("click", ({ target }) => {
    if (!target.dataset.clears) return;
    for (const name of target.dataset.clears.split(" ")) stale.add(name);
    form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (form.method === "post") return upload(form, stale);
    working.follow();
    location.assign(`${form.getAttribute("action")}?${new URLSearchParams(settingsOf(form, stale))}`);
  });
  // On Back a browser restores what was chosen last, but the page shows the results of what was there before.
  addEventListener("pageshow", (event) => {
    if (event.persisted) form.reset();
    stale.clear();
  });
}

// What is empty is left out, unless that would bring back a default.
function settingsOf(form, stale) {
  const settings = [];
  const ends = [...form.querySelectorAll("[data-condition$='>='], [data-condition$='<=']")];
  const typedEnds = ends.filter(({ value }) => value.trim()).map(({ dataset }) => dataset.condition);
  // A new end of a range replaces the old one, and any value or range that a link has set for its field.
  const isReplaced = (filter) =>
    typedEnds.some((end) => filter.startsWith(end.slice(0, -1)) || filter.startsWith(`${end.slice(0, -2)}=`));
  for (const field of form.elements) {
    if (field.name === "where" && field.type === "hidden" && isReplaced(field.value)) continue;
    const value = field.type === "checkbox" && !field.checked ? "" : field.value;
    if (field.dataset.condition && value.trim()) settings.push(["where", field.dataset.condition + value.trim()]);
    else if (!field.name || field.type === "file" || stale.has(field.name)) continue;
    else if (value || "off" in field.dataset) settings.push([field.name, value || field.dataset.off]);
  }
  return settings;
}

async function sendFile(form, input) {
  const body = new FormData();
  body.append("files", input.files[0]);
  input.value = "";
  try {
    form.elements[input.dataset.for].value = (await post("/lexicon", body)).name;
    form.requestSubmit();
  } catch (error) {
    showError(error.message);
  }
}

// A view keeps its file, such as a lexicon, while other views are visited.
for (const { form, dataset } of document.querySelectorAll("input[data-for]")) {
  const { value } = form.elements[dataset.for];
  sessionStorage.setItem(`file${location.pathname}`, value && new URLSearchParams({ [dataset.for]: value }));
}
for (const link of document.querySelectorAll("header nav a")) {
  const file = sessionStorage.getItem(`file${link.pathname}`);
  if (file && !link.search.includes(file)) link.href = `${link.getAttribute("href")}${link.search ? "&" : "?"}${file}`;
}

// On coming back from a document, the line that opened it is in view and has the focus.
if (location.pathname !== "/document") {
  const href = sessionStorage.getItem("opened");
  const opened = [...document.links].find((link) => link.getAttribute("href") === href);
  sessionStorage.removeItem("opened");
  opened?.scrollIntoView({ block: "center" });
  opened?.focus({ focusVisible: true });
}

for (const here of document.querySelectorAll("nav [aria-current]")) {
  here.parentElement.scrollLeft = here.offsetLeft - here.parentElement.offsetLeft - innerWidth / 3;
}
const match = document.getElementById("match");
if (match?.getBoundingClientRect().bottom > 0.8 * innerHeight) match.scrollIntoView({ block: "center" });
