@import dev.rekindle.web.view.RestoreView
@import dev.rekindle.web.view.Span
@import dev.rekindle.web.view.Summary
@param RestoreView restore
@param java.util.List<Span> timeline
@template.layout(title = restore.name(), content = @`
  <div id="live">
    <h1>${restore.name()} @template.badge(restore.phase())</h1>
    <p class="quiet">Restore in ${restore.namespace()} · created <time>${restore.created()}</time> · ${restore.duration()}
      @if(restore.request() != null)
        · part of <a id="request" href="/requests/${restore.namespace()}/${restore.request()}">${restore.request()}</a>
      @endif
    </p>
    @template.verdict(restore.phase(), restore.reason(), restore.message(), restore.cleanUp(), restore.warnings())

    @if(!restore.nextStep().isEmpty())
      <div class="card">
        <h3>What to do</h3>
        @if(!restore.nearestNames().isEmpty())
          <p>The nearest names that exist in namespace ${restore.sourceNamespace()}: <strong>${String.join(", ", restore.nearestNames())}</strong>. <a id="backups" href="/backups?q=${restore.sourceNamespace()}/">See what can be restored</a></p>
        @endif
        <p>${restore.nextStep()}</p>
      </div>
    @endif

    @if(!restore.transfers().isEmpty())
      <h2>Progress</h2>
      <div class="card" id="progress">
        @for(var transfer : restore.transfers().stream().limit(16).toList())
          <p class="transfer">
            @if(transfer.percent() != null)<progress max="100" value="${transfer.percent()}" aria-label="${transfer.job()}"></progress>@endif
            ${transfer.description()} <small class="quiet">${transfer.job()}</small>
          </p>
        @endfor
      </div>
    @endif
    <h2>Path of the data</h2>
    @if(restore.choice() != null)
      <p>${restore.choice().explanation()}</p>
    @endif
    @if(restore.chain().isEmpty())
      <p class="card">No plan is pinned, so nothing was written. It asks for ${restore.backupName().startsWith("policy ") ? "" : "Backup "}${restore.backupName()} of namespace ${restore.sourceNamespace()}.</p>
    @else
      <div class="path">
        <div class="card" id="chain" tabindex="0" role="group" aria-label="Backups">
          <h3>Backups of namespace ${restore.sourceNamespace()}</h3>
          <ol>
            @for(var pin : restore.chain())
              <li>${pin.name()} <small>${pin.type().name()} · ${pin.uid()}</small></li>
            @endfor
          </ol>
        </div>
        <span aria-hidden="true">→</span>
        <div class="card">
          <h3>Selected target</h3>
          <ol>
            <li>${restore.selectedTarget().isEmpty() ? "The only one" : restore.selectedTarget()}
              @if(restore.restoreTime() != null)<small>replayed up to ${restore.restoreTime()}</small>@endif
            </li>
          </ol>
        </div>
        <span aria-hidden="true">→</span>
        <div class="card" id="claims" tabindex="0" role="group" aria-label="Destination">
          <h3>Into namespace ${restore.namespace()}</h3>
          <ol>
            @for(var claim : restore.claims())
              <li>${claim.name()}
                <small>${restore.fateOf(claim)}${claim.name().equals(restore.primaryClaim()) ? " · primary" : ""}${claim.sourcePod() == null ? "" : " · from Pod " + claim.sourcePod()}${claim.snapshot() == null ? "" : " · from snapshot " + claim.snapshot()}</small>
              </li>
            @endfor
            @for(String pod : restore.targetPods())
              <li>${pod} <small>running Pod</small></li>
            @endfor
            @if(restore.claims().isEmpty() && restore.targetPods().isEmpty())
              <li class="quiet">No Pod has been chosen</li>
            @endif
          </ol>
        </div>
      </div>
    @endif

    <h2>Timeline</h2>
    <div class="card">
      <table class="timeline">
        <thead><tr><th>Step</th><th>State</th><th>When</th><th>Started</th><th>Took</th></tr></thead>
        <tbody>
        @for(Span span : timeline)
          <tr class="${span.width() == 0 ? "stopped" : Summary.toneOf(span.state())}">
            <td>${span.label()}</td>
            <td><span class="badge">${span.state()}</span></td>
            <td><svg viewBox="0 0 1000 10" preserveAspectRatio="none" aria-hidden="true"><rect x="${span.left()}" width="${span.width()}" height="10"></rect></svg></td>
            <td class="quiet">${span.width() == 0 ? "" : span.start().toString()}</td>
            <td>${span.duration()}</td>
          </tr>
        @endfor
        </tbody>
      </table>
    </div>

    @if(!restore.actions().isEmpty())
      <h2>Jobs and their environment</h2>
    @endif
    @for(var action : restore.actions())
      @template.action(action = action, open = restore.actions().size() <= 2 || action.status().equals("Failed"))
    @endfor
  </div>
`)
