@param String title
@param boolean live
@param gg.jte.Content content
<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  @if(live)
    <meta http-equiv="refresh" content="10">
  @endif
  <title>${title} · Rekindle</title>
  <style>
    :root { color-scheme: light dark; --line: #8884; --quiet: light-dark(#5b6068, #a4aab3); }
    body { font: 15px/1.5 system-ui, sans-serif; max-width: 76rem; margin: 0 auto; padding: 1rem 1.5rem 3rem; }
    header a { font-weight: 700; color: inherit; text-decoration: none; }
    h1 { font-size: 1.5rem; overflow-wrap: anywhere; }
    h2 { font-size: 1.15rem; margin-top: 2rem; }
    h3 { font-size: 1rem; margin: 1.5rem 0 .25rem; }
    table { border-collapse: collapse; width: 100%; }
    th, td { text-align: left; vertical-align: top; padding: .35rem .9rem .35rem 0; border-bottom: 1px solid var(--line); }
    th, dt, .quiet { color: var(--quiet); font-weight: 400; }
    dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1.5rem; }
    dd { margin: 0; }
    code, .message { overflow-wrap: anywhere; }
    .message { white-space: pre-wrap; }
    .phase { font-weight: 600; }
    .Completed { color: light-dark(#136c2e, #5fd080); }
    .Failed { color: light-dark(#b3261e, #ff8a80); }
    .warning { border-left: 4px solid #d99a00; padding-left: .75rem; }
  </style>
</head>
<body>
<header><a href="/">Rekindle</a></header>
<main>${content}</main>
</body>
</html>
