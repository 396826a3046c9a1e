@import dev.rekindle.dp.protection.internal.Protection
@import dev.rekindle.web.view.Summary
@import dev.rekindle.web.view.internal.ProtectionText
@import dev.rekindle.web.view.internal.Timeline
@param Protection database
@param java.time.Instant now
@param java.util.Optional<java.time.Instant> picked
@param int mostWindows
!{var text = new ProtectionText(database);}
!{var timeline = Timeline.of(database, now).orElse(null);}
<p>@if(!database.isProtected())<strong>${database.reason()}</strong> @endif${Summary.headline(database.message())}</p>
@for(var fault : database.faults().stream().skip(1).toList())
  <p><strong>${fault.reason().name()}</strong> ${Summary.headline(fault.message())}</p>
@endfor
@if(timeline != null)
  <svg class="moments" viewBox="0 0 1000 40" preserveAspectRatio="none" role="img" aria-label="A timeline of bases, windows and gaps"
       data-page="${text.link()}" data-from="${timeline.from().getEpochSecond()}" data-to="${timeline.to().getEpochSecond()}">
    <rect class="axis" y="16" width="1000" height="24"></rect>
    @for(var window : timeline.windows())
      <rect class="window" x="${window.left()}" y="16" width="${window.width()}" height="24" data-start="${window.start().getEpochSecond()}" data-end="${window.end().getEpochSecond()}"><title>Window from ${window.start().toString()} to ${window.end().toString()}</title></rect>
    @endfor
    @for(var gap : timeline.gaps())
      <rect class="gap" x="${gap.left()}" y="16" width="${gap.width()}" height="24" data-start="${gap.start().getEpochSecond() + 1}" data-end="${gap.end().getEpochSecond() - 1}"><title>Gap from ${gap.start().toString()} to ${gap.end().toString()}</title></rect>
    @endfor
    @for(var base : timeline.bases())
      <line class="base" x1="${base.left()}" x2="${base.left()}" y1="4" y2="10" data-backup="${database.kind().equals(Protection.POLICY) ? base.backup().name() : null}"><title>Backup ${base.backup().name()}, ${base.backup().endedAt().toString()}</title></line>
    @endfor
    @if(picked.isPresent())
      <line class="picked" x1="${timeline.position(picked.get())}" x2="${timeline.position(picked.get())}" y1="12" y2="40"></line>
    @endif
  </svg>
  <div class="scale quiet">
    <time>${timeline.from().toString()}</time>
    <span><span class="key base"></span>Backup <span class="key window"></span>Window <span class="key gap"></span>Gap</span>
    <span>now</span>
  </div>
@endif
<dl>
  <div><dt>Age of the newest data</dt><dd>${text.age()}</dd></div>
  <div>
    <dt>Windows</dt>
    @for(String window : text.windows().stream().limit(mostWindows).toList())<dd>${window}</dd>@endfor
    @if(database.windows().size() > mostWindows)<dd class="quiet">and ${database.windows().size() - mostWindows} more</dd>@endif
    @if(database.windows().isEmpty())<dd>None</dd>@endif
  </div>
  <div><dt>Last Backup</dt><dd>${text.lastBackup()}</dd></div>
  @for(var backup : database.running())
    <div><dt>Running: ${backup.name()}</dt><dd>${backup.description()}</dd></div>
  @endfor
  <div><dt>Next run</dt><dd>${text.nextRun()}</dd></div>
  <div><dt>Stored</dt><dd>${text.stored()}</dd></div>
  <div><dt>Last proof</dt><dd>${database.drills().isEmpty() ? "No drill" : text.lastProof()}</dd></div>
</dl>
@for(var drill : database.drills())
  @template.drill(drill = drill, text = text)
@endfor
@if(database.lastFailure() != null)
  <details id="failure${text.link()}">
    <summary>Last failure: ${database.lastFailure().name()}@if(database.lastFailure().failedAt() != null), <time>${database.lastFailure().failedAt().toString()}</time>@endif</summary>
    <pre>${database.lastFailure().message()}</pre>
  </details>
@endif
