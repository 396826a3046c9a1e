@import dev.rekindle.web.view.Listing
@param Listing listing
!{var filter = listing.filter();}
@template.layout(title = "Restores", content = @`
  <h1>Restores and scale-outs</h1>
  <form role="search" autocomplete="off">
    <input type="search" name="q" value="${filter.search()}" aria-label="Search" placeholder="Search names, Backups, claims, Pods, phases">
    <select name="namespace" aria-label="Namespace">
      <option value="">All namespaces</option>
      @for(String namespace : listing.namespaces())
        <option selected="${namespace.equals(filter.namespace())}">${namespace}</option>
      @endfor
    </select>
    <select name="state" aria-label="State">
      <option value="">Any state</option>
      <option value="active" selected="${filter.state().equals("active")}">Under way</option>
      <option value="bad" selected="${filter.state().equals("bad")}">Failed</option>
      <option value="good" selected="${filter.state().equals("good")}">Completed</option>
      <option value="stopped" selected="${filter.state().equals("stopped")}">Cancelled</option>
      @if(!java.util.List.of("", "active", "bad", "good", "stopped").contains(filter.state()))
        <option value="${filter.state()}" selected>Phase ${filter.state()}</option>
      @endif
    </select>
    <select name="kind" aria-label="Kind">
      <option value="">Any kind</option>
      <option value="Restore" selected="${filter.kind().equals("Restore")}">Restores</option>
      <option value="OpsRequest" selected="${filter.kind().equals("OpsRequest")}">Requests</option>
      <option value="Recovery" selected="${filter.kind().equals("Recovery")}">CloudNativePG</option>
      @if(!java.util.List.of("", "Restore", "OpsRequest", "Recovery").contains(filter.kind()))
        <option selected>${filter.kind()}</option>
      @endif
    </select>
    <button>Filter</button>
  </form>
  <div id="live">
    @if(listing.rows().isEmpty() && filter.isEmpty())
      <div class="card empty">
        <p><strong>Nothing has been restored yet.</strong></p>
        <p>A Restore or OpsRequest appears here as soon as it is created, in any namespace that you may see.</p>
        <p>See what one would do first, with <code>rekindle plan -f restore.yaml</code></p>
      </div>
    @elseif(listing.rows().isEmpty())
      <div class="card empty"><p>Nothing matches. <a id="clear" href="/">Clear the filters</a></p></div>
    @else
      <div class="card">
        <table class="list">
          <thead>
          <tr><th>Name</th><th>Phase</th><th>Backup</th><th>Target</th><th>Progress</th><th>Duration</th><th>Blocker or result</th></tr>
          </thead>
          <tbody>
          @for(var row : listing.rows())
            <tr>
              <td>
                <a id="${row.link()}" href="${row.link()}">${row.name()}</a>
                <small>${row.namespace()}${row.kind().equals("Restore") ? "" : row.kind().equals("Recovery") ? " · CloudNativePG" : " · request"}</small>
              </td>
              <td>@template.badge(row.phase())</td>
              <td data-label="Backup">${row.backupName()} <small>from ${row.sourceNamespace()}</small></td>
              <td data-label="Target">${row.target()}</td>
              <td data-label="Progress">${row.progress()}</td>
              <td data-label="Duration">${row.duration()}</td>
              <td>
                @if(!row.tone().equals("good"))
                  ${row.reason()}
                @endif
                <small>${dev.rekindle.kube.model.Text.shorten(dev.rekindle.web.view.Summary.headline(row.message()), 160)}</small>
              </td>
            </tr>
          @endfor
          </tbody>
        </table>
      </div>
      <nav aria-label="Pages">
        <span>${listing.total()} in all · page ${listing.page()} of ${listing.pages()}</span>
        @if(listing.page() > 1)
          <a id="newer" rel="prev" href="${filter.link(listing.page() - 1)}">Newer</a>
        @endif
        @if(listing.page() < listing.pages())
          <a id="older" rel="next" href="${filter.link(listing.page() + 1)}">Older</a>
        @endif
      </nav>
    @endif
  </div>
`)
