@param String message
@template.layout(title = "Not shown", content = @`
  <div class="card narrow" id="live">
    <h1>Nothing to show</h1>
    <p>${message}</p>
    <p><a href="/">All restores</a></p>
  </div>
`)
