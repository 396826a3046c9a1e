@import dev.rekindle.web.RestoreView
@param java.util.List<RestoreView> restores
@template.layout(title = "Restores", live = true, content = @`
  <h1>Restores</h1>
  @if(restores.isEmpty())
    <p>There is no Restore yet. Each one appears here as soon as it is created.</p>
  @else
    <table>
      <thead>
      <tr><th>Restore</th><th>Phase</th><th>Source namespace</th><th>Backup</th><th>Selected target</th><th>State</th></tr>
      </thead>
      <tbody>
      @for(RestoreView restore : restores)
        <tr>
          <td><span class="quiet">${restore.namespace()}/</span><br><a href="/restores/${restore.namespace()}/${restore.name()}">${restore.name()}</a></td>
          <td class="phase ${restore.phase()}">${restore.phase()}</td>
          <td>${restore.sourceNamespace()}</td>
          <td>${restore.backupName()}</td>
          <td>${restore.targetLabel()}</td>
          <td class="message">${restore.message().lines().findFirst().orElse("")}</td>
        </tr>
      @endfor
      </tbody>
    </table>
  @endif
`)
