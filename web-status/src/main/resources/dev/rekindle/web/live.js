// Keeps the part of the page marked "live" current. The server renders the HTML, and this script patches it in.
const SILENCE_MS = 25000;
const notice = document.getElementById("stream-down");
const paused = document.getElementById("paused");
let stream, watchdog, fetching = false, outdated = false, lastAnswer = new Date();

const isoSeconds = date => date.toISOString().replace(/\.\d+Z$/, "Z");

function showStreamDown() {
  notice.querySelector("time").textContent = isoSeconds(lastAnswer);
  notice.hidden = false;
}

async function refresh() {
  outdated = true;
  if (fetching) return;
  fetching = true;
  try {
    while (outdated) {
      outdated = false;
      const answer = await fetch(location.href);
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      const stale = page.getElementById("stale");
      if (stale) patch(document.getElementById("stale"), stale);
      if (answer.status >= 500) throw new Error(answer.statusText);
      lastAnswer = new Date();
      // The reader is signed out. Reloading shows the sign-in form.
      if (!page.getElementById("live")) return location.reload();
      show(page);
    }
  } catch {
    showStreamDown();
  } finally {
    fetching = false;
  }
}

function isSelecting() {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(document.getElementById("live"), true);
}

function show(page) {
  if (isSelecting()) return;
  const live = document.getElementById("live");
  const open = new Map([...live.querySelectorAll("details[id]")].map(part => [part.id, part.open]));
  const scrolled = [...live.querySelectorAll("[id][tabindex]")].map(box => [box, box.id, box.scrollTop]);
  const focused = live.contains(document.activeElement) && document.activeElement.id;
  page.querySelectorAll("details[id]").forEach(part => part.open = open.get(part.id) ?? part.open);
  document.title = page.title;
  patch(live, page.getElementById("live"));
  // A new row or note moves what follows it into other elements.
  for (const [box, id, top] of scrolled) if (document.getElementById(id) !== box) document.getElementById(id)?.scrollTo(0, top);
  if (focused) document.getElementById(focused)?.focus({preventScroll: true});
}

// Makes a node like another one. Elements stay in place, so they keep their scroll position, focus and typed text.
function patch(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeName !== wanted.nodeName || node.nodeType !== Node.ELEMENT_NODE) return node.replaceWith(wanted);
  node.getAttributeNames().filter(name => !wanted.hasAttribute(name)).forEach(name => node.removeAttribute(name));
  wanted.getAttributeNames().forEach(name => node.setAttribute(name, wanted.getAttribute(name)));
  const children = [...wanted.childNodes];
  children.forEach((child, index) => node.childNodes[index] ? patch(node.childNodes[index], child) : node.append(child));
  while (node.childNodes.length > children.length) node.lastChild.remove();
}

function heard() {
  notice.hidden = true;
  expectWithin(SILENCE_MS);
  refresh();
}

function expectWithin(milliseconds) {
  clearTimeout(watchdog);
  watchdog = setTimeout(() => {
    showStreamDown();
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
    showStreamDown();
    expectWithin(2000);
    refresh();
  };
}

if (document.getElementById("live")) {
  document.addEventListener("visibilitychange", connect);
  document.addEventListener("selectionchange", () => {
    const resumed = !paused.hidden && !isSelecting();
    paused.hidden = !isSelecting();
    if (resumed) refresh();
  });
  connect();
}

// After Back or Forward, a browser puts back what was last typed. The controls must show the filter of this address.
addEventListener("pageshow", () => [...document.forms].forEach(form => form.reset()));
