@import dev.rekindle.web.view.internal.RollbackView
@param RollbackView rollback
@param String phase
<h2>Volumes <span class="quiet">· ${rollback.target()}@if(phase.equals("Running")) · ${rollback.stage()}@endif</span></h2>
<div class="card">
  <table class="list">
    <thead><tr><th>Claim</th><th>New volume from</th><th>Old volume set aside as</th></tr></thead>
    <tbody>
    @for(var swap : rollback.swaps())
      <tr>
        <td><strong>${swap.claim()}</strong></td>
        <td data-label="New volume from">${swap.stagedClaim()}</td>
        <td data-label="Old volume set aside as">${swap.setAsideClaim()}</td>
      </tr>
    @endfor
    </tbody>
  </table>
</div>
@if(!rollback.keptClaims().isEmpty())
  <p class="quiet">Kept as they are: ${String.join(", ", rollback.keptClaims())}</p>
@endif
@if(!rollback.undo().isEmpty())
  <h2>The old volumes</h2>
  <div class="card">
    <p>They hold every write until the switch, and Rekindle never deletes them. To swap them back in, apply:</p>
    <pre id="undo">${rollback.undo()}</pre>
    <p>To delete them for good, run:</p>
    <pre id="deletion">${rollback.deletion()}</pre>
  </div>
@endif
