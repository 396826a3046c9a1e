@param String title
@param gg.jte.Content content
<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Rekindle</title>
  <link rel="icon" href="/icon.svg">
  <link rel="stylesheet" href="/dashboard.css">
  <script src="/live.js" defer></script>
  <script src="/timeline.js" defer></script>
</head>
<body>
<header><div><a href="/"><img src="/icon.svg" alt="" width="18" height="18">Rekindle</a><a class="section" href="/backups">Backups</a><a class="section" href="/stanzas">Stanzas</a></div></header>
<main>
  <div class="notices">
    <p id="stale" hidden></p>
    <p id="stream-down" class="note warn" role="alert" hidden>Live updates have stopped, so this page may have been stale since <time></time>. Reconnecting…</p>
    <p id="paused" class="note warn" role="status" hidden>Live updates are paused while text is selected.</p>
  </div>
  ${content}
</main>
</body>
</html>
