@import dev.rekindle.web.view.internal.StanzaView
@param java.util.List<StanzaView> stanzas
@template.layout(title = "Stanzas", content = @`
  <h1>CloudNativePG stanzas</h1>
  <div id="live">
    @if(stanzas.isEmpty())
      <div class="card empty">
        <p><strong>No stanza has been reported.</strong></p>
        <p>A stanza appears here once a CloudNativePG Cluster archives WAL through Rekindle's plugin, in any namespace that you may see.</p>
      </div>
    @else
      <div class="card">
        <table class="list">
          <thead>
          <tr><th>Stanza</th><th>State</th><th>Recovery window</th><th>Last backup</th><th>Checked</th><th>Details</th></tr>
          </thead>
          <tbody>
          @for(var row : stanzas)
            <tr>
              <td>${row.stanza()} <small>${row.namespace()} · Archive ${row.archive()}@if(row.cluster() != null) · Cluster ${row.cluster()}@endif</small></td>
              <td><span class="badge ${row.state().tone()}">${row.state()}</span></td>
              <td data-label="Recovery window">
                @if(row.recoveryWindow() == null)
                  None
                @else
                  <time>${String.valueOf(row.recoveryWindow().start())}</time> to <time>${String.valueOf(row.recoveryWindow().end())}</time>
                @endif
              </td>
              <td data-label="Last backup">
                @if(row.lastBackup() == null)
                  None
                @else
                  <time>${String.valueOf(row.lastBackup().stoppedAt())}</time> <small>${row.lastBackup().id()}</small>
                @endif
              </td>
              <td data-label="Checked"><time>${row.checkedAt() == null ? "Never" : row.checkedAt().toString()}</time></td>
              <td>
                ${row.message()}
                @if(row.lastFailure() != null)
                  <details id="${row.namespace()}/${row.archive()}/${row.stanza()}" open="${row.state() == StanzaView.State.Failing}">
                    <summary>Last failure: ${row.lastFailure().work()}, <time>${String.valueOf(row.lastFailure().failedAt())}</time></summary>
                    <small>${row.lastFailure().message()}</small>
                  </details>
                @endif
              </td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
    @endif
  </div>
`)
