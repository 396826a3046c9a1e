package dev.rekindle.system.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Rig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.vertx.core.Vertx;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("own-crds")
class ElectionIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    private Settings settings() {
        return Settings.local(false, Set.of(rig.space.name()), rig.images, false)
                .withHome(rig.space.name())
                .withLease(Optional.of("rekindle"));
    }

    private Operator replica() {
        return Operator.start(rig.shared.config(), settings());
    }

    private String metrics(Operator replica) {
        return Rig.http(replica.probePort(), "/metrics").body();
    }

    private void awaitLeading(Operator replica, boolean leading) {
        rig.space.until(
                "leading to be " + leading,
                () -> Optional.of(metrics(replica))
                        .filter(text -> text.contains("rekindle_leader " + (leading ? 1 : 0))));
    }

    private String lease() {
        return Meta.name(rig.space.list(Kind.LEASE).get(0));
    }

    @Test
    void aStandbyShowsAllWritesNothingAndTakesOverALeaseThatWasGivenUp() {
        rig.backup(ApiRig.PHYSICAL, "");
        Operator first = replica();
        try (Operator standby = replica()) {
            rig.restore("r", ApiRig.ONE_CLAIM);
            Job job = rig.running();
            rig.space.until(
                    "the standby's dashboard",
                    () -> Optional.of(Rig.http(standby.httpPort(), "/api/v1/restores")
                                    .body())
                            .filter(body -> body.contains(Meta.name(job))));
            assertThat(metrics(standby)).contains("rekindle_leader 0").doesNotContain("POST", "PUT", "PATCH");
            String holder = rig.space.get(Kind.LEASE, lease()).getSpec().getHolderIdentity();

            first.close();
            assertThat(rig.space.get(Kind.LEASE, lease()).getSpec().getHolderIdentity())
                    .as("given up, not left to expire")
                    .isNotEqualTo(holder);
            rig.succeed(job);
            rig.awaitRestore("r", Reason.Completed);
        }
    }

    @Test
    void aLeaderThatLosesItsLeaseStopsWritingUntilThatExpires() {
        rig.backup(ApiRig.PHYSICAL, "");
        try (Operator only = replica()) {
            awaitLeading(only, true);
            rig.space.patch(Kind.LEASE, lease(), "spec: {holderIdentity: another}");
            awaitLeading(only, false);
            rig.restore("r", ApiRig.ONE_CLAIM);
            rig.space.until(
                    "the Restore to be seen",
                    () -> Optional.of(Rig.http(only.httpPort(), "/api/v1/restores")
                                    .body())
                            .filter(body -> body.contains("\"r\"")));
            assertThat(metrics(only)).doesNotContain("POST", "PUT", "PATCH");

            Job job = rig.running();
            assertThat(rig.space.get(Kind.LEASE, lease()).getSpec().getHolderIdentity())
                    .as("when " + Meta.name(job) + " exists")
                    .isNotEqualTo("another");
        }
    }

    @Test
    void theLeaseIsRenewedWhileTheControllersThreadIsHeld() {
        CompletableFuture<Void> held = new CompletableFuture<>();
        CompletableFuture<Void> released = new CompletableFuture<>();
        AtomicBoolean holdNow = new AtomicBoolean();
        InstantSource holding = () -> {
            if (Vertx.currentContext() != null && holdNow.get()) {
                held.complete(null);
                released.join();
            }
            return Instant.now();
        };
        try (Operator only =
                Operator.start(rig.shared.config(), settings().withClock(holding.withZone(ZoneOffset.UTC)))) {
            awaitLeading(only, true);
            holdNow.set(true);
            rig.restore("r", ApiRig.ONE_CLAIM);
            held.join();
            Set<Object> renewals = new HashSet<>();
            try {
                rig.space.until("three renewals", () -> {
                    renewals.add(rig.space.get(Kind.LEASE, lease()).getSpec().getRenewTime());
                    return Optional.of(renewals).filter(seen -> seen.size() > 3);
                });
            } finally {
                released.complete(null);
            }
        }
    }
}
