// Drag and drop, and progress, for the upload and backfill forms. Without it they post as usual.

import { droppedFiles } from "./dropped.js";

const form = document.querySelector("form[data-upload]");
const picker = form.querySelector("input[type=file]");
const dropzone = form.querySelector(".dropzone");
const chosen = form.querySelector("[data-chosen]");
const problem = form.querySelector("[data-problem]");
const progress = form.querySelector("[data-progress]");
const button = form.querySelector("[data-send]");
const leftOut = form.querySelector("[data-left-out]");
const token = form.elements.csrfmiddlewaretoken.value;
const backfill = Boolean(form.dataset.datesUrl);
let sending = false;

function report(message) {
  problem.hidden = !message;
  problem.querySelector("p").textContent = message;
}

function showProgress(share, label) {
  progress.querySelector("progress").value = share;
  progress.querySelector("p").textContent = `${label}: ${Math.floor(share * 100)}%`;
}

// XMLHttpRequest, because fetch does not report how much has been sent.
function post(url, body, onProgress = () => {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", url);
    request.responseType = "json";
    request.setRequestHeader("Accept", "application/json");
    request.setRequestHeader("X-CSRFToken", token);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new Error(
      "The files could not be sent. Check your connection and that the files are still there, and try again.",
    ));
    request.onload = () => {
      if (request.status === 200 && request.response) resolve(request.response);
      else reject(new Error(request.response?.error ?? explain(request.status)));
    };
    request.send(body);
  });
}

function explain(status) {
  if (status === 413) return "The upload is larger than the server accepts.";
  if (status === 200 || status === 403) return "You are signed out, or may no longer upload. Reload the page.";
  return `The server refused the upload (HTTP ${status}). Try again.`;
}

function checkLimits() {
  const { maxBytes, maxSize, maxFiles } = dropzone.dataset;
  const files = [...picker.files];
  if (files.length > Number(maxFiles)) {
    const advice = backfill ? "Choose fewer." : "Upload them as one zip file.";
    throw new Error(`${files.length.toLocaleString("en")} files are more than the limit of ${Number(maxFiles).toLocaleString("en")}. ${advice}`);
  }
  for (const run of backfill ? files.map((file) => [file]) : [files]) {
    if (run.reduce((bytes, file) => bytes + file.size, 0) > Number(maxBytes)) {
      const subject = run.length > 1 ? "Together, these files are" : `${run[0].name} is`;
      throw new Error(`${subject} larger than the limit of ${maxSize} for a run. Compressed files count at their compressed size.`);
    }
  }
}

function listWithTables(names) {
  const list = form.querySelector("[data-file-list]").content.cloneNode(true);
  const pattern = list.querySelector("tbody tr");
  pattern.replaceWith(...names.map((name) => {
    const row = pattern.cloneNode(true);
    row.querySelector(".name").textContent = name;
    row.querySelector("input").ariaLabel = `Table of ${name}`;
    return row;
  }));
  return list;
}

async function listFiles() {
  report("");
  const files = picker.files;
  const names = [...files].map((file) => file.name);
  chosen.replaceChildren();
  checkLimits();
  if (!names.length) return;
  if (!backfill) {
    chosen.append(listWithTables(names));
  } else {
    const body = new FormData();
    body.set("names", names.join("/")); // No file name holds a slash.
    const { html } = await post(form.dataset.datesUrl, body);
    if (names.join("/") === [...picker.files].map((file) => file.name).join("/")) chosen.innerHTML = html;
  }
}

async function sendRun() {
  const tables = [...chosen.querySelectorAll("[data-table]")].map((input) => input.value.trim());
  // The server refuses this too, but only once all the files have been sent.
  if (tables.some(Boolean) && tables.includes("")) {
    throw new Error(`Name the table of every file, or of none: ${picker.files[tables.indexOf("")].name} has no table.`);
  }
  const body = new FormData(form);
  body.set("tables", tables.join("\n"));
  const { url } = await post(form.action, body, (share) => showProgress(share, "Uploading"));
  return url;
}

// One request a file: no limit on their number, and a second try sends only what is left.
async function sendPastRuns() {
  if (!chosen.querySelector("input")) await listFiles();
  const dates = [...chosen.querySelectorAll("input:enabled")].sort((a, b) => a.value.localeCompare(b.value));
  for (const [index, date] of dates.entries()) {
    const file = picker.files[date.dataset.file];
    const body = new FormData();
    body.set("file", file);
    body.set("finished_at", date.value);
    await post(form.action, body, (share) => {
      showProgress((index + share) / dates.length, `Uploading run ${index + 1} of ${dates.length}`);
    }).catch((error) => {
      throw new Error(`${file.name}: ${error.message} Sending again skips the files that have arrived.`);
    });
    date.disabled = true;
    date.closest("tr").querySelector(".help").textContent = "Uploaded";
  }
  return form.dataset.doneUrl;
}

function setSending(value) {
  sending = button.disabled = value;
  progress.hidden = !value;
  dropzone.inert = value;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  report("");
  setSending(true);
  try {
    checkLimits();
    const url = await (backfill ? sendPastRuns() : sendRun());
    sending = false;
    location.assign(url);
  } catch (error) {
    report(error.message);
    setSending(false);
  }
});

function takeChoice() {
  leftOut.hidden = true;
  listFiles().catch((error) => report(error.message));
}

picker.addEventListener("change", takeChoice);
takeChoice(); // Files may have been chosen before this script had loaded.

async function takeDrop(transfer) {
  const { files, skipped } = await droppedFiles(transfer);
  if (!files.length) throw new Error("That folder holds no files to upload.");
  const choice = new DataTransfer();
  for (const file of files) choice.items.add(file);
  picker.files = choice.files;
  leftOut.hidden = !skipped.length;
  leftOut.textContent = `Left out, as hidden or system files: ${skipped.slice(0, 10).join(", ")}${skipped.length > 10 ? ", …" : ""}`;
  await listFiles();
}

// The whole page takes the drop: a near miss would otherwise open the file and leave the form.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  dropzone.classList.add("over");
});
document.addEventListener("dragleave", () => dropzone.classList.remove("over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  dropzone.classList.remove("over");
  if (sending || !event.dataTransfer.files.length) return;
  takeDrop(event.dataTransfer).catch((error) => report(error.message));
});
window.addEventListener("beforeunload", (event) => { if (sending) event.preventDefault(); });
