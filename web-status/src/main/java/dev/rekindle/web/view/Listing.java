package dev.rekindle.web.view;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** One page of the list. */
public record Listing(Filter filter, List<String> namespaces, List<Summary> rows, int total, int page, int pages) {
    public static final int PAGE_SIZE = 50;

    /** Selects a page. A page number beyond the end gives the last page. */
    public static Listing of(Inventory all, Set<String> visible, Filter filter, int wantedPage, Instant now) {
        List<HasMetadata> matching = all.matching(filter.within(visible));
        int pages = Math.max(1, (matching.size() + PAGE_SIZE - 1) / PAGE_SIZE);
        int page = Math.max(1, Math.min(wantedPage, pages));
        List<String> namespaces = Stream.concat(
                        visible.stream(), Stream.of(filter.namespace()).filter(name -> !name.isEmpty()))
                .distinct()
                .sorted()
                .toList();
        return new Listing(
                filter,
                namespaces,
                matching.stream()
                        .skip((page - 1L) * PAGE_SIZE)
                        .limit(PAGE_SIZE)
                        .map(object -> Summary.of(object, now))
                        .toList(),
                matching.size(),
                page,
                pages);
    }
}
