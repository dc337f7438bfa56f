// The files of a drop, with each folder opened to any depth.

// What operating systems and Crawlee keep beside the data.
const NOT_DATA = /^(\..*|__MACOSX|Thumbs\.db|desktop\.ini|__metadata__\.json)$/i;

async function entriesIn(folder) {
  const reader = folder.createReader();
  const entries = [];
  for (;;) { // A reader gives only some of the entries at a time.
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return entries.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    entries.push(...batch);
  }
}

async function addFolder(folder, found) {
  for (const entry of await entriesIn(folder)) {
    if (NOT_DATA.test(entry.name)) found.skipped.push(entry.name);
    else if (entry.isDirectory) await addFolder(entry, found);
    else found.files.push(await new Promise((resolve, reject) => entry.file(resolve, reject)));
  }
}

export async function droppedFiles(transfer) {
  // The browser empties the transfer at the first await.
  const items = [...transfer.items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = { files: [], skipped: [] };
  for (const [entry, file] of items) {
    if (entry?.isDirectory) await addFolder(entry, found);
    else if (file) found.files.push(file);
  }
  return found;
}
