package dev.rekindle.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("own-crds")
class ElectionIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    private Operator replica() {
        return Operator.start(
                rig.shared.config(),
                Settings.local(false, Set.of(rig.space.name()), rig.images, false)
                        .withHome(rig.space.name())
                        .withLease(Optional.of("rekindle")));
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
}
