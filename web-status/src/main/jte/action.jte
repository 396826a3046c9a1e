@import dev.rekindle.kube.model.Variables
@import dev.rekindle.web.view.RestoreView
@param RestoreView.ActionView action
@param boolean open
<details class="card" id="${action.job()}" open="${open}">
  <summary id="summary-${action.job()}">
    <strong>${action.name()}</strong> @template.badge(action.status())
    @if(action.dropped() > 0)<span class="badge warn">${action.dropped()} dropped</span>@endif
    <span class="quiet">${action.job()}</span>
  </summary>
  @if(!action.message().isEmpty())
    <pre>${action.message()}</pre>
  @endif
  @if(!action.checked().isEmpty())
    <p><span class="quiet">Checked by UID:</span>
      @for(String object : action.checked())
        <span class="badge stopped" title="${object}">${object.split(" ")[0]}</span>
      @endfor
    </p>
  @endif
  @if(action.envOmitted())
    <p class="quiet">The status had no room for this receipt.</p>
  @else
    <table class="variables">
      <thead><tr><th>Variable</th><th>Value</th><th>Origin</th></tr></thead>
      <tbody>
      @for(var variable : action.envForgeriesFirst())
        <tr class="${variable.dropped() == null ? "good" : "bad"}">
          <td><code>${variable.name()}</code></td>
          <td>
            @if(variable.dropped() != null)
              <span class="badge">dropped</span> <span class="quiet">this origin may not set it</span>
            @elseif(variable.value() == null || variable.value().isEmpty())
              <span class="quiet">${variable.value() == null ? "not shown" : "empty"}</span>
            @else
              <code>${variable.value()}</code>
            @endif
            @if(variable.dropped() == null && variable.name().equals(Variables.SERVICE_VERSION))
              <span class="quiet">· the expected version</span>
            @endif
          </td>
          <td><span class="${variable.source().equals("verified") ? "badge" : "quiet"}">${variable.source()}</span></td>
        </tr>
      @endfor
      </tbody>
    </table>
  @endif
</details>
