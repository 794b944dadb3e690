// Sends forms without leaving the page, and redraws it when the server says that something has changed.

import { morph } from "./morph.js";

const LONG_PRESS_MS = 450;
const PEEK_MS = 2500;
const TOAST_MS = 5000;
const UNREACHABLE = "Aura cannot be reached, so this page may be out of date.";

const byId = (id) => document.getElementById(id);
const [main, menu, toast, news, link] = ["main", "pages", "toast", "news", "link"].map(byId);
const sending = new WeakSet();
let turn = Promise.resolve();
let isRefreshDue = false;
let stream, staleTimer, toastTimer;

// One request at a time, so that an old drawing never replaces a newer one.
function inTurn(task) {
  turn = turn.then(task).catch(() => (link.textContent = UNREACHABLE));
  return turn;
}

async function draw(url, options, isLive) {
  const response = await fetch(url, options);
  const text = await response.text();
  if (!response.headers.get("content-type")?.startsWith("text/html")) {
    link.textContent = text;
    return null;
  }
  const page = new DOMParser().parseFromString(text, "text/html");
  const before = newsOnPage();
  morph(main, page.getElementById("main"), isLive);
  morph(menu, page.getElementById("pages"), isLive);
  const added = newsOnPage().filter((line) => !before.includes(line));
  if (added.length) news.textContent = added.join(" ");
  link.textContent = "";
  keepFresh();
  return { page, ok: response.ok };
}

const newsOnPage = () => [...main.querySelectorAll("[data-news]")].map((node) => node.dataset.news);

function refresh() {
  if (isRefreshDue || document.hidden) return;
  isRefreshDue = true;
  inTurn(() => {
    isRefreshDue = false;
    return draw(location.href, {}, true);
  });
}

function keepFresh() {
  clearTimeout(staleTimer);
  if (main.dataset.live) staleTimer = setTimeout(refresh, 1000 * (Number(main.dataset.live) + 0.5));
}

// A hidden page does not listen: drawing a card says that the person has had it.
function listen() {
  stream?.close();
  if (document.hidden || !main.dataset.live) return;
  stream = new EventSource("./live");
  stream.onmessage = refresh;
  stream.onerror = () => {
    const isRefused = stream.readyState === EventSource.CLOSED;
    link.textContent = isRefused ? "Aura has restarted. Open the link that it printed." : UNREACHABLE;
  };
}

function say(said) {
  clearTimeout(toastTimer);
  [toast.textContent, toast.className] = [said.textContent, said.className];
  toastTimer = setTimeout(() => (toast.textContent = ""), said.className ? 3 * TOAST_MS : TOAST_MS);
}

async function post(form, body) {
  const drawn = await draw(location.href, { method: "POST", body }, false);
  if (!drawn) return;
  say(drawn.page.getElementById("toast"));
  if (form.hasAttribute("data-answered")) {
    form.querySelector("[aria-invalid]")?.focus();
  } else if (drawn.ok) {
    form.reset();
    const fold = form.closest("[data-folds-when-done]");
    fold?.querySelector("summary").focus();
    fold?.removeAttribute("open");
  }
}

async function go(query) {
  const url = location.pathname + (query ? `?${query}` : "");
  if (await draw(url, {}, false)) history.replaceState(null, "", url);
  document.activeElement.scrollIntoView({ block: "nearest" });
}

main.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (sending.has(form)) return;
  const fields = new URLSearchParams(new FormData(form, event.submitter));
  sending.add(form);
  inTurn(() => (form.method === "post" ? post(form, fields) : go(String(fields)))).then(() => sending.delete(form));
});

// A tap anywhere on a card opens its drawer, and a long press shows the dots.
let pressTimer, wasLong;

main.addEventListener("pointerdown", (event) => {
  const face = event.target.closest(".face");
  wasLong = false;
  clearTimeout(pressTimer);
  if (!face || event.button || event.target.closest("form, a, .why")) return;
  pressTimer = setTimeout(() => {
    wasLong = true;
    face.toggleAttribute("data-pressed", true);
  }, LONG_PRESS_MS);
});

for (const name of ["pointerup", "pointercancel"]) {
  document.addEventListener(name, () => {
    clearTimeout(pressTimer);
    for (const face of main.querySelectorAll("[data-pressed]")) {
      setTimeout(() => face.removeAttribute("data-pressed"), PEEK_MS);
    }
  });
}

main.addEventListener("click", (event) => {
  const opener = event.target.closest(".face")?.querySelector(".opener");
  if (!opener || event.target.closest("form, a")) return;
  if (wasLong && event.detail) {
    event.preventDefault();
  } else if (event.target.matches(".why") || (event.target !== opener && getSelection().isCollapsed)) {
    opener.focus({ focusVisible: false, preventScroll: true });
    opener.click();
  }
});

main.addEventListener("keydown", (event) => {
  const opener = event.target.closest(".item")?.querySelector(".opener[aria-expanded=true]");
  if (event.key !== "Escape" || !opener || event.target.matches("input, textarea")) return;
  opener.focus();
  opener.click();
});

document.addEventListener("visibilitychange", listen);
listen();
