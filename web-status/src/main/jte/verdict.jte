@import dev.rekindle.web.view.Summary
@param String phase
@param String reason
@param String message
@param String cleanUp
@param java.util.List<String> warnings
<div class="note ${Summary.toneOf(phase)}">
  @if(!Summary.toneOf(phase).equals("good"))
    <strong>${reason}</strong>
  @endif
  !{var log = message.contains("\n") ? message.substring(message.indexOf('\n') + 1) : "";}
  <p>${log.isBlank() ? Summary.headline(message) : message.lines().findFirst().orElse("")}</p>
  @if(!log.isBlank())
    <pre>${log}</pre>
  @endif
  @if(!cleanUp.isEmpty() && !Summary.toneOf(phase).equals("good"))
    <p class="quiet">${cleanUp}</p>
  @endif
</div>
@for(String warning : warnings)
  <p class="note warn"><strong>Warning.</strong> ${warning}</p>
@endfor
