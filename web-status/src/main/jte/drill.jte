@import dev.rekindle.dp.protection.internal.DrillSummary
@import dev.rekindle.web.view.Summary
@import dev.rekindle.web.view.internal.DrillPlot
@import dev.rekindle.web.view.internal.ProtectionText
@param DrillSummary drill
@param ProtectionText text
!{var plot = DrillPlot.of(drill);}
<div class="drill">
  <p><strong>Drill ${text.nameOf(drill)}: ${drill.reason()}</strong> ${Summary.headline(drill.message())}</p>
  @if(!plot.bars().isEmpty())
    <svg class="runs" viewBox="0 0 ${plot.width()} 100" preserveAspectRatio="none" role="img" aria-label="The recovery times of past runs, oldest first">
      @for(var bar : plot.bars())
        <rect class="${bar.passed() ? "good" : "bad"}" x="${bar.left()}" y="${100 - bar.height()}" width="${DrillPlot.STRIDE - 2}" height="${bar.height()}"><title>${bar.title()}</title></rect>
      @endfor
      @if(plot.objective().isPresent())
        <line class="objective" x2="${plot.width()}" y1="${100 - plot.objective().get()}" y2="${100 - plot.objective().get()}"></line>
      @endif
    </svg>
    <details id="runs${text.link()}/${drill.namespace()}/${drill.name()}">
      <summary class="quiet">Recovery times of the last runs@if(plot.objective().isPresent()), against the objective of ${drill.recoveryObjectiveSeconds()} s@endif</summary>
      <table>
        <thead><tr><th>Ended</th><th>Result</th><th>Restored to</th><th>Recovery</th></tr></thead>
        <tbody>
        @for(var run : drill.runs())
          <tr>
            <td><time>${run.completionTime().toString()}</time></td>
            <td><span class="badge ${run.passed() ? "good" : "bad"}">${run.reason()}</span></td>
            <td data-label="Restored to"><time>${java.util.Objects.toString(run.point(), "-")}</time></td>
            <td data-label="Recovery">${ProtectionText.recovery(run)}</td>
          </tr>
        @endfor
        </tbody>
      </table>
      <pre>${drill.runs().get(0).message()}</pre>
    </details>
  @endif
</div>
