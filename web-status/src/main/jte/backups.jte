@import dev.rekindle.web.view.internal.ProtectionPage
@import dev.rekindle.web.view.internal.ProtectionText
@param ProtectionPage listing
@param java.time.Instant now
@template.layout(title = "Backups", content = @`
  <h1>Backups</h1>
  <form role="search" autocomplete="off">
    <input type="search" name="q" value="${listing.search()}" aria-label="Search" placeholder="Search namespaces, policies, reasons">
    <button>Filter</button>
  </form>
  <div id="live">
    @if(listing.total() == 0 && listing.search().isEmpty())
      <div class="card empty">
        <p><strong>Nothing is backed up.</strong></p>
        <p>A BackupPolicy or a CloudNativePG Cluster appears here, in any namespace whose Backups you may list.</p>
      </div>
    @elseif(listing.total() == 0)
      <div class="card empty"><p>Nothing matches. <a id="clear" href="/backups">Clear the search</a></p></div>
    @else
      <p><strong>${listing.total() - listing.unprotected()} of ${listing.total()} protected.</strong> <span class="quiet">Pick a moment on a timeline to get its manifest.</span></p>
      @for(var database : listing.rows())
        !{var text = new ProtectionText(database);}
        <section class="note ${database.isProtected() ? "good" : "bad"}">
          <h2><a id="${text.link()}" href="${text.link()}">${database.name()}</a> @template.protectedBadge(database) <span class="quiet">${text.kind()} in ${database.namespace()}</span></h2>
          @template.protection(database = database, now = now, picked = java.util.Optional.empty(), mostWindows = 3)
        </section>
      @endfor
      <nav aria-label="Pages">
        <span>Page ${listing.page()} of ${listing.pages()}</span>
        @if(listing.page() > 1)
          <a id="previous" rel="prev" href="${listing.link(listing.page() - 1)}">Previous</a>
        @endif
        @if(listing.page() < listing.pages())
          <a id="next" rel="next" href="${listing.link(listing.page() + 1)}">Next</a>
        @endif
      </nav>
    @endif
  </div>
`)
