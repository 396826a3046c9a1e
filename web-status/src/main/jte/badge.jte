@import dev.rekindle.web.view.Summary
@param String phase
<span class="badge ${Summary.toneOf(phase)}">${phase}</span>
