@import dev.rekindle.dp.protection.internal.Protection
@import dev.rekindle.web.view.internal.Pick
@import dev.rekindle.web.view.internal.ProtectionText
@param Protection database
@param Pick pick
@param String time
@param java.time.Instant now
!{var text = new ProtectionText(database);}
@template.layout(title = database.name(), content = @`
  <div id="live">
    <h1>${database.name()} @template.protectedBadge(database)</h1>
    <p class="quiet">${text.kind()} in ${database.namespace()}</p>
    <div class="note ${database.isProtected() ? "good" : "bad"}">
      @template.protection(database = database, now = now, picked = pick.moment(), mostWindows = 100)
    </div>

    <h2>Restore</h2>
    <form action="${text.link()}" autocomplete="off">
      <input name="time" value="${time}" aria-label="Time" placeholder="Pick a moment above, or type one, such as 2026-03-05 14:30:00+01">
      <button>Show the manifest</button>
    </form>
    <div class="${pick.manifest().isEmpty() ? "note warn" : "card"}">
      <p>${pick.explanation()}</p>
      @if(!pick.manifest().isEmpty())
        <pre id="manifest">${pick.manifest()}</pre>
        <p><button id="copy" type="button">Copy</button> <span class="quiet">The dashboard changes nothing. Apply the manifest with kubectl@if(database.kind().equals(Protection.POLICY)), or try it first with rekindle plan@endif.</span></p>
      @endif
    </div>

    @if(database.kind().equals(Protection.POLICY) && !database.bases().isEmpty())
      <h2>Newest Backups</h2>
      <div class="card">
        <table class="list">
          <thead><tr><th>Backup</th><th>Method</th><th>Size</th><th>Ended</th></tr></thead>
          <tbody>
          @for(int index = database.bases().size() - 1; index >= Math.max(0, database.bases().size() - 50); index--)
            !{var base = database.bases().get(index);}
            <tr>
              <td><a id="backup/${base.name()}" href="?backup=${base.name()}">${base.name()}</a>@if(base.abandoned())<span class="quiet">${ProtectionText.ABANDONED}</span>@endif</td>
              <td data-label="Method">${base.method()}</td>
              <td data-label="Size">${ProtectionText.size(base.bytes())}</td>
              <td data-label="Ended"><time>${base.endedAt().toString()}</time></td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
    @endif
  </div>
`)
