// Keeps the part of the page marked "live" current. The server renders the HTML, and this script swaps it in.
const SILENCE_MS = 25000;
const notice = document.getElementById("stream-down");
let stream, watchdog, fetching = false, stale = false, shown;

async function refresh() {
  stale = true;
  if (fetching) return;
  fetching = true;
  try {
    while (stale) {
      stale = false;
      const answer = await fetch(location.href);
      if (answer.status >= 500) throw new Error(answer.statusText);
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      const next = page.getElementById("live");
      // The reader is signed out, or the object is gone. Reloading shows the page that says so.
      if (!next) return location.reload();
      swap(next);
    }
  } catch {
    notice.hidden = false;
  } finally {
    fetching = false;
  }
}

// Replaces the live part without losing what the reader has opened, focused or selected.
function swap(next) {
  const live = document.getElementById("live");
  const selection = getSelection();
  if (next.innerHTML === shown || (!selection.isCollapsed && live.contains(selection.anchorNode))) return;
  shown = next.innerHTML;
  const open = new Map([...live.querySelectorAll("details[id]")].map(part => [part.id, part.open]));
  const focused = live.contains(document.activeElement) && document.activeElement.id;
  next.querySelectorAll("details[id]").forEach(part => part.open = open.get(part.id) ?? part.open);
  live.replaceWith(next);
  if (focused) document.getElementById(focused)?.focus({preventScroll: true});
}

function heard() {
  notice.hidden = true;
  expectWithin(SILENCE_MS);
  refresh();
}

function expectWithin(milliseconds) {
  clearTimeout(watchdog);
  watchdog = setTimeout(() => {
    notice.hidden = false;
    connect();
  }, milliseconds);
}

function connect() {
  stream?.close();
  // A browser allows few connections to one host, so a tab in the background closes its stream.
  if (document.hidden) return clearTimeout(watchdog);
  expectWithin(SILENCE_MS);
  stream = new EventSource("/api/v1/events");
  for (const event of ["open", "change", "beat"]) stream.addEventListener(event, heard);
  stream.onerror = () => {
    stream.close();
    notice.hidden = false;
    expectWithin(2000);
    refresh();
  };
}

if (document.getElementById("live")) {
  document.addEventListener("visibilitychange", connect);
  connect();
}
