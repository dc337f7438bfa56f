// Drag and drop, and progress, for the upload and backfill forms. Without it they post as usual.

const form = document.querySelector("form[data-upload]");
const picker = form.querySelector("input[type=file]");
const dropzone = form.querySelector(".dropzone");
const chosen = form.querySelector("[data-chosen]");
const problem = form.querySelector("[data-problem]");
const progress = form.querySelector("[data-progress]");
const button = form.querySelector("[data-send]");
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
      "The files could not be sent. Check your connection, choose files rather than folders, and try again.",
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

async function listFiles() {
  report("");
  const files = picker.files;
  const names = [...files].map((file) => file.name);
  chosen.replaceChildren();
  if (!backfill) {
    chosen.textContent = names.length > 1 ? `One run of ${names.length} files: ${names.join(", ")}` : "";
  } else if (names.length) {
    const body = new FormData();
    body.set("names", names.join("/")); // No file name holds a slash.
    const { html } = await post(form.dataset.datesUrl, body);
    if (names.join("/") === [...picker.files].map((file) => file.name).join("/")) chosen.innerHTML = html;
  }
}

async function sendRun() {
  const { url } = await post(form.action, new FormData(form), (share) => showProgress(share, "Uploading"));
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
    const url = await (backfill ? sendPastRuns() : sendRun());
    sending = false;
    location.assign(url);
  } catch (error) {
    report(error.message);
    setSending(false);
  }
});

picker.addEventListener("change", () => listFiles().catch((error) => report(error.message)));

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
  picker.files = event.dataTransfer.files;
  picker.dispatchEvent(new Event("change"));
});
window.addEventListener("beforeunload", (event) => { if (sending) event.preventDefault(); });
