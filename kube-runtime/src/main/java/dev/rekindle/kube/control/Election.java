package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Contends for the leader's Lease. Another replica's Lease counts as expired once this replica has seen it unchanged
 * for its whole duration, so no two clocks are compared. fabric8's elector would block a thread, and cannot fence the
 * writes of a leader that is late.
 */
public final class Election extends VerticleBase {
    private static final Logger LOG = LoggerFactory.getLogger(Election.class);
    private static final Duration LEASE = Duration.ofSeconds(15);
    /** How long a renewal allows writes. The rest of the Lease is a margin for writes that are already on their way. */
    private static final Duration WRITE_WINDOW = Duration.ofSeconds(10);

    private static final Duration RENEWAL = Duration.ofSeconds(2);
    private static final Duration STANDBY_POLL = Duration.ofMillis(500);
    private static final Duration ROUND_TIMEOUT = WRITE_WINDOW.minus(RENEWAL);
    private static final DateTimeFormatter MICRO_TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSSSSX").withZone(ZoneOffset.UTC);

    private final KubeApi api;
    private final ObjectKey lease;
    private final Leadership leadership;
    private final String identity = requireNonNullElse(System.getenv("HOSTNAME"), "rekindle") + "_" + UUID.randomUUID();
    private String seenVersion = "";
    private long seenAt;
    private boolean announced;
    private boolean stopped;
    private int failures;
    private Future<?> round = Future.succeededFuture();

    /** The API client must not be fenced by this leadership, or a standby could never write the Lease. */
    public Election(KubeApi api, ObjectKey lease, Leadership leadership) {
        this.api = api;
        this.lease = lease;
        this.leadership = leadership;
    }

    @Override
    public Future<?> start() {
        contend();
        return round;
    }

    private void contend() {
        if (stopped) {
            return;
        }
        long began = System.nanoTime();
        round = run(api.get(Kind.LEASE, lease)
                        .chain(found -> found.map(this::renewOrTake).orElseGet(this::create))
                        .invoke(ours -> {
                            failures = 0;
                            if (ours) {
                                leadership.grant(began + WRITE_WINDOW.toNanos());
                            } else {
                                leadership.revoke();
                            }
                        }))
                .onComplete(ended -> {
                    logChange();
                    vertx.setTimer(
                            (announced && failures == 0 ? RENEWAL : STANDBY_POLL).toMillis(), timer -> contend());
                });
    }

    private void logChange() {
        if (announced != leadership.held()) {
            announced = !announced;
            LOG.info(
                    announced ? "Leading, by Lease {}" : "No longer leading: Lease {} was lost or could not be renewed",
                    lease);
        }
    }

    private Uni<Boolean> create() {
        Lease empty = new LeaseBuilder()
                .withNewMetadata()
                .withNamespace(lease.namespace())
                .withName(lease.name())
                .endMetadata()
                .build();
        return api.create(Kind.LEASE, empty).chain(this::renewOrTake);
    }

    private Uni<Boolean> renewOrTake(Lease current) {
        if (!current.getMetadata().getResourceVersion().equals(seenVersion)) {
            seenVersion = current.getMetadata().getResourceVersion();
            seenAt = System.nanoTime();
        }
        String holder = holder(current);
        // If the Lease names this replica and the right to write has run out, renewals arrive but their answers come
        // too late. A standby may do better.
        boolean renewing = holder.equals(identity) && leadership.held();
        if (!holder.isEmpty() && !renewing && System.nanoTime() - seenAt < LEASE.toNanos()) {
            return just(false);
        }
        Map<String, ?> spec = Map.of(
                "holderIdentity",
                identity,
                "leaseDurationSeconds",
                LEASE.toSeconds(),
                "renewTime",
                MICRO_TIME.format(Instant.now()));
        return api.patch(Kind.LEASE, current, Map.of("spec", spec)).replaceWith(true);
    }

    private static String holder(Lease lease) {
        return Optional.ofNullable(lease.getSpec())
                .map(LeaseSpec::getHolderIdentity)
                .orElse("");
    }

    /** Gives the Lease up, so that a standby need not wait for it to expire. */
    @Override
    public Future<?> stop() {
        stopped = true;
        return round.compose(ended -> {
            leadership.revoke();
            return run(api.get(Kind.LEASE, lease)
                    .chain(found -> found.filter(current -> holder(current).equals(identity))
                            .map(ours -> api.patch(Kind.LEASE, ours, Map.of("spec", Map.of("holderIdentity", "")))
                                    .replaceWithVoid())
                            .orElseGet(Async::done)));
        });
    }

    /** Runs the work. A failure is logged, and the future succeeds all the same. */
    private Future<?> run(Uni<?> work) {
        return Future.fromCompletionStage(
                        work.ifNoItem().after(ROUND_TIMEOUT).fail().subscribeAsCompletionStage(), context)
                .otherwise(failure -> {
                    if (!ApiException.withCode(409).test(failure) && failures++ % 60 == 0) {
                        LOG.warn(
                                "Cannot contend for Lease {}, and will keep trying: {}", lease, Text.describe(failure));
                    }
                    return null;
                });
    }
}
