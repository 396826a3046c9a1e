package dev.rekindle.dp.backup;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.watch.WatchSpec;
import dev.rekindle.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Looks out, in every namespace, for KubeBlocks' own data-protection controller. Two writers would take each Backup
 * twice.
 */
public record Rival(Watches watches, Clock clock) {
    /**
     * KubeBlocks renews its Lease every two seconds. A minute leaves room for a clock that differs, and for a restart.
     */
    private static final Duration ALIVE_FOR = Duration.ofMinutes(1);

    /** Deploy the watches of the result before asking for evidence. */
    public static Rival of(KubeApi api, Clock clock) {
        WatchSpec<Lease> lease = WatchSpec.whole(Kind.LEASE).selecting("", "metadata.name=abd03fda.kubeblocks.io");
        WatchSpec<Deployment> deployment = WatchSpec.whole(Kind.DEPLOYMENT)
                .selecting("app.kubernetes.io/name=kubeblocks,app.kubernetes.io/component=dataprotection", "");
        return new Rival(new Watches(api, Set.of(), List.of(lease, deployment)), clock);
    }

    /** Says what shows that KubeBlocks' controller is running, if anything does. */
    public Optional<String> evidence() {
        return Stream.<HasMetadata>concat(
                        watches.cache(Kind.DEPLOYMENT).all().stream()
                                .filter(deployment -> deployment.getSpec().getReplicas() > 0),
                        watches.cache(Kind.LEASE).all().stream().filter(this::alive))
                .findFirst()
                .map(sign -> "KubeBlocks' data-protection controller is running (%s %s)"
                        .formatted(sign.getKind(), ObjectKey.of(sign)));
    }

    private boolean alive(Lease lease) {
        return Optional.ofNullable(lease.getSpec())
                .filter(spec ->
                        !requireNonNullElse(spec.getHolderIdentity(), "").isEmpty())
                .map(LeaseSpec::getRenewTime)
                .filter(renewed -> renewed.toInstant().plus(ALIVE_FOR).isAfter(clock.instant()))
                .isPresent();
    }
}
