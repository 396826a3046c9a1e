@import dev.rekindle.web.view.Recovery
@param Recovery.View recovery
@template.layout(title = recovery.name(), content = @`
  <div id="live">
    <h1>${recovery.name()} @template.badge(recovery.phase())</h1>
    <p class="quiet">Recovery of a CloudNativePG Cluster in ${recovery.namespace()} · created <time>${recovery.created()}</time></p>
    @template.verdict(recovery.phase(), recovery.reason(), recovery.message(), "", java.util.List.of())
    <div class="card">
      <table class="list">
        <thead><tr><th>Archive</th><th>Stanza</th><th>Target</th></tr></thead>
        <tbody>
        <tr>
          <td data-label="Archive">${recovery.archive()}</td>
          <td data-label="Stanza">${recovery.stanza()}</td>
          <td data-label="Target">${recovery.target()}</td>
        </tr>
        </tbody>
      </table>
    </div>
  </div>
`)
