@param String notice
@template.layout(title = "Sign in", content = @`
  <div class="card narrow">
    <h1>Sign in</h1>
    <p>Paste a Kubernetes token. You will see the namespaces whose Restores it may list, and the policies whose Backups it may list.</p>
    <pre>kubectl create token &lt;service account&gt;</pre>
    @if(!notice.isEmpty())
      <p class="note bad" role="alert">${notice}</p>
    @endif
    <form method="post">
      <input type="password" name="token" aria-label="Token" placeholder="Token" autocomplete="off" required autofocus>
      <button>Sign in</button>
    </form>
  </div>
`)
