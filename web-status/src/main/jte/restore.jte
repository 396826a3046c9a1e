@import dev.rekindle.web.RestoreView
@param RestoreView restore
@template.layout(title = restore.name(), live = restore.duration().isEmpty(), content = @`
  <h1>${restore.namespace()}/${restore.name()}</h1>
  <p><span class="phase ${restore.phase()}">${restore.phase()}</span> <span class="quiet">${restore.reason()} ${restore.duration()}</span></p>
  <p class="message">${restore.message()}</p>
  @for(String warning : restore.warnings())
    <p class="warning">${warning}</p>
  @endfor
  <h2>Plan</h2>
  <dl>
    <dt>Source namespace</dt><dd>${restore.sourceNamespace()}</dd>
    <dt>Backup</dt><dd>${restore.backupName()}</dd>
    <dt>Selected target</dt><dd>${restore.targetLabel()}</dd>
    @for(var pin : restore.chain())
      <dt>Pinned</dt><dd>${pin.name()} <span class="quiet">${pin.type().name()}, UID ${pin.uid()}</span></dd>
    @endfor
    @for(var claim : restore.claims())
      <dt>Claim</dt>
      <dd>${claim.name()}
        @if(claim.sourcePod() != null)<span class="quiet">from the copy of Pod ${claim.sourcePod()}</span>@endif
        @if(claim.snapshot() != null)<span class="quiet">from snapshot ${claim.snapshot()}</span>@endif
      </dd>
    @endfor
  </dl>
  @for(var action : restore.actions())
    @template.action(action = action)
  @endfor
`)
