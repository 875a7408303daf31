// Sending chosen or dropped files, with progress.
"use strict";

async function filesBelow(entry) {
  if (entry.isFile) return [[await new Promise((got, fail) => entry.file(got, fail)), entry.fullPath.slice(1)]];
  const reader = entry.createReader();
  const entries = [];
  for (let batch; (batch = await new Promise((got, fail) => reader.readEntries(got, fail))).length; ) {
    entries.push(...batch);
  }
  return (await Promise.all(entries.filter(({ name }) => !name.startsWith(".")).map(filesBelow))).flat();
}

const uploadForm = document.getElementById("upload");
// Choosing files sends them, so the button is needed only to try again.
const retry = uploadForm.querySelector("button");
retry.hidden = true;
let chosenFiles = [];

function upload() {
  const body = new FormData(uploadForm);
  body.delete("files");
  for (const [file, name] of chosenFiles) body.append("files", file, name);
  const fail = (message) => {
    working.stop();
    showError(message);
    uploadForm.querySelector("details").open = true;
    retry.hidden = false;
  };
  const most = Number(uploadForm.dataset.mostBytes);
  if (chosenFiles.reduce((size, [file]) => size + file.size, 0) > most) {
    return fail(`That is more than ${most / 1e9} GB; name the files after tallygram serve.`);
  }
  showError(null);
  retry.hidden = true;
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => working.show("Uploading", loaded / (total || 1));
  request.upload.onload = () => working.follow("Counting");
  request.onerror = () => fail(NO_ANSWER);
  request.onload = () => {
    const isJson = request.getResponseHeader("content-type")?.includes("json");
    if (request.status === 200) location.assign("/overview");
    else fail(isJson ? JSON.parse(request.responseText).detail : request.responseText);
  };
  request.open("POST", "/open");
  request.setRequestHeader("accept", "application/json");
  request.send(body);
}

const choose = (files) => {
  chosenFiles = files;
  if (!files.length) return;
  const chosen = files.length === 1 ? files[0][1] : `${files.length.toLocaleString("en")} files`;
  uploadForm.querySelector(".drop strong").textContent = chosen;
  upload();
};
const named = (files) => [...files].map((file) => [file, file.name]);
uploadForm.addEventListener("change", ({ target }) => target.files && choose(named(target.files)));
uploadForm.addEventListener("submit", (event) => {
  event.preventDefault();
  upload();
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
