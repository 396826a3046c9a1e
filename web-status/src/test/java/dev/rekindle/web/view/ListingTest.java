package dev.rekindle.web.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.restore.Restore;
import java.time.Instant;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ListingTest {
    private final Inventory all = new Inventory();

    @BeforeEach
    void fill() {
        IntStream.range(0, 120)
                .mapToObj(n -> Json.readYaml(
                        "{metadata: {name: r-%d, namespace: %s, creationTimestamp: '%s'}, spec: {backup: {name: %s, namespace: prod}}, status: {phase: %s}}"
                                .formatted(
                                        n,
                                        n % 2 == 0 ? "dev" : "qa",
                                        Instant.EPOCH.plusSeconds(n),
                                        n == 7 ? "Weekly" : "nightly",
                                        n % 3 == 0 ? "Failed" : "Running"),
                        Restore.class))
                .forEach(all::add);
    }

    @Test
    void aChangedObjectIsListedOnceAndARemovedOneNotAtAll() {
        all.restores().forEach(all::add);
        all.restores().stream()
                .filter(restore -> restore.namespace().equals("qa"))
                .forEach(restore -> all.remove("Restore", ObjectKey.of(restore)));
        assertThat(all.newestFirst()).hasSize(60);
        assertThat(all.namespaces()).containsOnly("dev");
    }

    private Listing page(Filter filter, int page) {
        return Listing.of(all, all.namespaces(), filter, page, Instant.EPOCH);
    }

    @Test
    void pagesRunFromNewestToOldestAndOneTooFarGivesTheLast() {
        Filter none = new Filter("", "", "", "");
        assertThat(IntStream.rangeClosed(1, 3)
                        .boxed()
                        .flatMap(number -> page(none, number).rows().stream())
                        .map(Summary::name))
                .isEqualTo(
                        IntStream.range(0, 120).mapToObj(n -> "r-" + (119 - n)).toList());
        assertThat(page(none, 99).page()).isEqualTo(3);
    }

    @Test
    void filtersCombineAndSurviveInTheLinkToTheNextPage() {
        assertThat(page(new Filter(" weekly", "", "", ""), 1).rows())
                .extracting(Summary::name)
                .containsExactly("r-7");
        assertThat(page(new Filter("", "dev", "bad", "Restore"), 1).total()).isEqualTo(20);
        assertThat(page(new Filter("", "", "", "OpsRequest"), 1).total()).isZero();
        assertThat(new Filter("a&b", "dev", "", "").link(2)).isEqualTo("/?q=a%26b&namespace=dev&page=2");
    }

    @Test
    void noFilterRevealsANamespaceThatTheViewerMayNotSee() {
        assertThat(Listing.of(all, Set.of("dev"), new Filter("", "qa", "", ""), 1, Instant.EPOCH)
                        .total())
                .isZero();
        assertThat(Listing.of(all, Set.of("dev"), new Filter("weekly", "", "", ""), 1, Instant.EPOCH)
                        .total())
                .isZero();
        assertThat(Listing.of(all, Set.of("dev"), new Filter("", "", "", ""), 1, Instant.EPOCH)
                        .namespaces())
                .containsOnly("dev");
    }
}
