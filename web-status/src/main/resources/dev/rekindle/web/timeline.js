// Lets the reader pick a moment or a Backup on a timeline, and copy its manifest.

// A short window or gap is drawn wider than its time, so a click on it is kept within it.
function momentAt(timeline, click) {
  const box = timeline.getBoundingClientRect();
  const [from, to] = [timeline.dataset.from, timeline.dataset.to].map(Number);
  const {start = from, end = to} = click.target.dataset;
  const second = Math.round(from + (to - from) * (click.clientX - box.left) / box.width);
  return new Date(1000 * Math.min(Math.max(second, start), end)).toISOString().replace(".000", "");
}

document.addEventListener("click", click => {
  const timeline = click.target.closest(".moments");
  if (timeline) {
    const backup = click.target.dataset.backup;
    location.assign(timeline.dataset.page + "?" + new URLSearchParams(backup ? {backup} : {time: momentAt(timeline, click)}));
  } else if (click.target.id === "copy") {
    // Without TLS a page has no clipboard. The selection then lets the reader copy by keyboard.
    const manifest = document.getElementById("manifest");
    getSelection().selectAllChildren(manifest);
    navigator.clipboard?.writeText(manifest.textContent).then(() => click.target.textContent = "Copied");
  }
});
