// Sending chosen or dropped files, or new ways to read the open ones, with progress.
"use strict";

const uploadForm = document.getElementById("upload");
// Choosing files sends them, so the button is needed only to try again.
const retry = uploadForm.querySelector("button");
retry.hidden = true;
const questionBox = document.getElementById("questions");
// Each is a name, and a function that gives the file as it is now.
let chosenFiles = [];

async function filesBelow(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), () => new Promise((got, fail) => entry.file(got, fail))]];
  const reader = entry.createReader();
  const entries = [];
  for (let batch; (batch = await new Promise((got, fail) => reader.readEntries(got, fail))).length; ) {
    entries.push(...batch);
  }
  return (await Promise.all(entries.filter(({ name }) => !name.startsWith(".")).map(filesBelow))).flat();
}

// A file that has changed since it was chosen is refused by some browsers, and cut to its old size by others.
async function changedFile() {
  for (const [name, open] of chosenFiles) {
    try {
      const file = await open();
      let size = 0;
      await file.stream().pipeTo(new WritableStream({ write: (chunk) => void (size += chunk.length) }));
      if (size !== file.size) return name;
    } catch {
      return name;
    }
  }
}

// Where the server has to ask, a list stands under its question. The form is sent again with all the answers so far.
function ask(form, questions, stale, answered) {
  const lists = questions.map(({ name, label, answers }) => {
    const options = [["", "Choose one"], ...answers].map(([value, text]) => element("option", { value }, text));
    const list = element("select", { name, className: "asked" }, ...options);
    return element("label", {}, element("span", {}, label), list);
  });
  const button = element("button", {}, "Continue");
  button.addEventListener("click", () => {
    const chosen = [...questionBox.querySelectorAll("select")].filter(({ value }) => value);
    upload(form, stale, { ...answered, ...Object.fromEntries(chosen.map(({ name, value }) => [name, value])) });
  });
  questionBox.replaceChildren(...lists, button);
  questionBox.hidden = !lists.length;
  questionBox.querySelector("select")?.focus();
}

async function upload(form, stale = new Set(), answered = {}) {
  const body = new FormData();
  const fail = (message, questions = []) => {
    working.stop();
    showError(message);
    if (form === uploadForm) [form.querySelector("details").open, retry.hidden] = [!questions.length, false];
    ask(form, questions, stale, answered);
    document.querySelector(".error").scrollIntoView({ block: "nearest" });
  };
  const changed = form === uploadForm && !retry.hidden && (await changedFile());
  if (changed) return fail(`${changed} has changed since you chose it, and a page may not reopen it; choose it again.`);
  for (const setting of settingsOf(form, stale)) body.append(...setting);
  for (const answer of Object.entries(answered)) body.set(...answer);
  let size = 0;
  for (const [name, open] of form === uploadForm ? chosenFiles : []) {
    const file = await open().catch(() => null);
    if (!file) return fail(`Cannot read ${name}; check that it is still there.`);
    body.append("files", file, name);
    size += file.size;
  }
  const most = Number(uploadForm.dataset.mostBytes);
  if (size > most) return fail(`That is more than ${most / 1e9} GB; name the files after tallygram serve.`);
  showError(null);
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => working.show("Uploading", loaded / (total || 1));
  request.upload.onload = () => working.follow("Reading");
  request.onerror = () => fail(NO_ANSWER);
  request.onload = () => {
    if (request.status === 200) return location.assign("/open");
    const isJson = request.getResponseHeader("content-type")?.includes("json");
    const { detail, questions } = isJson ? JSON.parse(request.responseText) : { detail: request.responseText };
    fail(detail, questions);
  };
  request.open("POST", "/open");
  request.setRequestHeader("accept", "application/json");
  request.send(body);
}

function choose(files) {
  if (!files.length) return;
  chosenFiles = files;
  retry.hidden = true;
  const chosen = files.length === 1 ? files[0][0] : `${files.length.toLocaleString("en")} files`;
  uploadForm.querySelector(".drop strong").textContent = chosen;
  upload(uploadForm);
}

ask(document.getElementById("reread"), JSON.parse(questionBox.dataset.asked));

const named = (files) => [...files].map((file) => [file.webkitRelativePath || file.name, async () => file]);
uploadForm.addEventListener("change", ({ target }) => {
  if (!target.files) return;
  choose(named(target.files));
  // Otherwise choosing the same file again, once it is mended, would be no change.
  target.value = "";
});
uploadForm.addEventListener("submit", (event) => {
  event.preventDefault();
  upload(uploadForm);
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  uploadForm.classList.add("over");
});
addEventListener("dragleave", () => uploadForm.classList.remove("over"));
addEventListener("drop", async (event) => {
  event.preventDefault();
  uploadForm.classList.remove("over");
  const { items, files } = event.dataTransfer;
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  choose(entries.length ? (await Promise.all(entries.map(filesBelow))).flat() : named(files));
});
