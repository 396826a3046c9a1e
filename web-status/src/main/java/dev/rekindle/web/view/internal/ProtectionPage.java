package dev.rekindle.web.view.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.dp.protection.internal.Protection;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/** One page of /backups. */
public record ProtectionPage(String search, List<Protection> rows, int total, int unprotected, int page, int pages) {

    private static final int PAGE_SIZE = 25;

    /** Keeps the databases whose namespace, name and reason hold every word of the search. */
    public static List<Protection> matching(List<Protection> all, String search) {
        Predicate<String> wanted = SearchWords.allOf(search);
        return all.stream()
                .filter(row ->
                        wanted.test((row.namespace() + "/" + row.name() + " " + row.reason()).toLowerCase(Locale.ROOT)))
                .toList();
    }

    /** A page number beyond the end gives the last page. */
    public static ProtectionPage of(List<Protection> all, String search, int wantedPage) {
        List<Protection> matching = matching(all, search);
        int pages = Math.max(1, (matching.size() + PAGE_SIZE - 1) / PAGE_SIZE);
        int page = Math.min(wantedPage, pages);
        return new ProtectionPage(
                search,
                matching.stream().skip((page - 1L) * PAGE_SIZE).limit(PAGE_SIZE).toList(),
                matching.size(),
                (int) matching.stream().filter(row -> !row.isProtected()).count(),
                page,
                pages);
    }

    public String link(int otherPage) {
        return "/backups?q=" + URLEncoder.encode(search, UTF_8) + "&page=" + otherPage;
    }
}
