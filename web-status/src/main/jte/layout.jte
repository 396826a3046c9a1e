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
</head>
<body>
<header><div><a href="/"><img src="/icon.svg" alt="" width="18" height="18">Rekindle</a><a class="section" href="/stanzas">Stanzas</a></div></header>
<main>
  <p id="stream-down" class="note warn" role="alert" hidden>Live updates have stopped, so this page may be out of date. Reconnecting…</p>
  ${content}
</main>
</body>
</html>
