@import dev.rekindle.web.view.RequestView
@param RequestView request
@template.layout(title = request.name(), content = @`
  <div id="live">
    <h1>${request.name()} @template.badge(request.phase())</h1>
    <p class="quiet">${request.title()} of ${request.workload()} in ${request.namespace()} · created <time>${request.created()}</time> · ${request.duration()}</p>
    @template.verdict(request.phase(), request.reason(), request.message(), request.cleanUp(), request.warnings())
    @for(var choice : request.choices())
      <p class="card">${choice.explanation()}</p>
    @endfor
    @if(request.rollback() != null)
      @template.rollback(request.rollback(), request.phase())
    @endif
    @if(!request.instances().isEmpty())
      <h2>@if(request.rollback() != null)Instances@else New instances <span class="quiet">· ${String.join(", ", request.changes())}</span>@endif</h2>
      <div class="card">
        <table class="list">
          <thead><tr><th>Instance</th><th>State</th><th>Restore</th><th>Claims</th><th>Detail</th></tr></thead>
          <tbody>
          @for(var instance : request.instances())
            <tr>
              <td><strong>${instance.name()}</strong></td>
              <td>@template.badge(instance.status())</td>
              <td data-label="Restore">
                @if(instance.restorePhase().isEmpty())
                  <span class="quiet">none</span>
                @else
                  <a id="${instance.restoreName()}" href="/restores/${request.namespace()}/${instance.restoreName()}">${instance.restoreName()}</a>
                  @template.badge(instance.restorePhase())
                @endif
              </td>
              <td data-label="Claims">${String.join(", ", instance.claims())}</td>
              <td class="quiet">${instance.message()}</td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
    @endif
    @if(!request.loads().isEmpty())
      <h2>Loaded once the Cluster runs</h2>
      <div class="card">
        <table class="list">
          <thead><tr><th>Component</th><th>Restore</th></tr></thead>
          <tbody>
          @for(var load : request.loads())
            <tr>
              <td><strong>${load.component()}</strong></td>
              <td data-label="Restore">
                @if(load.restorePhase().isEmpty())
                  <span class="quiet">not created yet</span>
                @else
                  <a id="${load.restoreName()}" href="/restores/${request.namespace()}/${load.restoreName()}">${load.restoreName()}</a>
                  @template.badge(load.restorePhase())
                @endif
              </td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
    @endif
    @if(!request.secrets().isEmpty())
      <p class="quiet">Account Secrets from the Backup: ${String.join(", ", request.secrets())}</p>
    @endif
  </div>
`)
