// Small comforts for every page. Each page works without them.

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu !== except) menu.open = false;
  }
}

document.addEventListener("click", (event) => closeMenus(event.target.closest(".menu")));
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  event.target.closest(".menu")?.querySelector("summary").focus();
  closeMenus();
});

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard; // Browsers offer it only over HTTPS and on localhost.
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = "Copied";
  });
}

// A new key is the answer to a POST: without this, reloading the page would make another.
if (document.getElementById("secret")) history.replaceState(null, "", location.href);

// Marks the changed cells of a long form, and asks before they are left unsaved.
for (const form of document.querySelectorAll("form[data-track-changes]")) {
  let unsaved = 0;
  // A backtest sends the page back with its changes still unsaved.
  const count = () => {
    unsaved = form.querySelectorAll(".changed").length;
    form.querySelector("output").value = `${unsaved} unsaved ${unsaved === 1 ? "change" : "changes"}`;
  };
  if (form.querySelector(".changed")) count();
  form.addEventListener("input", ({ target }) => {
    const now = target.type === "checkbox" ? (target.checked ? "on" : "") : target.value;
    target.classList.toggle("changed", now !== form.elements[`was-${target.name}`].value);
    count();
  });
  form.addEventListener("submit", () => { unsaved = 0; });
  window.addEventListener("beforeunload", (event) => { if (unsaved) event.preventDefault(); });
}

// Whatever scrolls can be reached, and so scrolled, by keyboard.
const scrollers = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const scrolls = target.scrollWidth > target.clientWidth || target.scrollHeight > target.clientHeight;
    if (scrolls) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});
for (const region of document.querySelectorAll(".scroll, .capped")) scrollers.observe(region);
