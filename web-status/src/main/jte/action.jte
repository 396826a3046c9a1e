@import dev.rekindle.kube.model.Variables
@import dev.rekindle.web.RestoreView
@param RestoreView.ActionView action
<h2>${action.name()} <span class="phase ${action.status()}">${action.status()}</span></h2>
<dl>
  <dt>Job</dt><dd>${action.job()}</dd>
  @for(String object : action.checked())
    <dt>Checked</dt><dd>${object}</dd>
  @endfor
</dl>
@if(!action.message().isEmpty())
  <p class="message">${action.message()}</p>
@endif
<h3>Environment</h3>
@if(action.envOmitted())
  <p class="quiet">The status had no room for this receipt.</p>
@else
  <table>
    <thead><tr><th>Variable</th><th>Value</th><th>From</th></tr></thead>
    <tbody>
    @for(var variable : action.env())
      <tr>
        <td><code>${variable.name()}</code></td>
        <td>
          @if(variable.dropped() != null)
            <span class="Failed">dropped: this layer may not set it</span>
          @elseif(variable.value() == null)
            <span class="quiet">not shown</span>
          @elseif(variable.value().isEmpty())
            <span class="quiet">empty</span>
          @else
            <code>${variable.value()}</code>
          @endif
          @if(variable.dropped() == null && variable.name().equals(Variables.SERVICE_VERSION))
            <span class="quiet">(the expected version, not a measured one)</span>
          @endif
        </td>
        <td>${variable.source()}</td>
      </tr>
    @endfor
    </tbody>
  </table>
@endif
