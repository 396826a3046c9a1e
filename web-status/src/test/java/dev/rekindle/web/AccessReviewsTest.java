package dev.rekindle.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.kube.KubeApi;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.Set;
import org.junit.jupiter.api.Test;

class AccessReviewsTest {
    private final ReviewsStandIn apiServer = new ReviewsStandIn();
    private Instant now = Instant.EPOCH;
    private final InstantSource time = () -> now;
    private final AccessReviews reviews = new AccessReviews(new KubeApi(apiServer), time.withZone(ZoneOffset.UTC));

    private Set<String> visible() {
        return reviews.authenticate(ReviewsStandIn.TOKEN)
                .chain(viewer -> viewer.orElseThrow().visible(Set.of("dev", "prod")))
                .await()
                .indefinitely();
    }

    @Test
    void aViewerSeesOnlyTheNamespacesWhoseRestoresItMayList() {
        apiServer.allowed.add("dev");

        assertThat(visible()).containsOnly("dev");
    }

    @Test
    void aRightOnTheWholeClusterShowsEveryNamespace() {
        apiServer.allowed.add("");

        assertThat(visible()).containsOnly("dev", "prod");
    }

    @Test
    void aWithdrawnRightStopsWorkingAfterThirtySeconds() {
        apiServer.allowed.add("dev");
        visible();
        apiServer.allowed.clear();

        now = now.plusSeconds(29);
        assertThat(visible()).containsOnly("dev");
        now = now.plusSeconds(1);
        assertThat(visible()).isEmpty();
    }

    @Test
    void anUnknownTokenIsRejectedAndNotCached() {
        assertThat(reviews.authenticate("expired").await().indefinitely()).isEmpty();
        assertThat(reviews.authenticate("expired").await().indefinitely()).isEmpty();
        assertThat(apiServer.calls).hasValue(2);
    }
}
