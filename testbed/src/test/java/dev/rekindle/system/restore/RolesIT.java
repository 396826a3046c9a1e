package dev.rekindle.system.restore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Restores that name a primaryClaim. */
class RolesIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    @BeforeEach
    void aBackupWhoseScriptKnowsRoles() {
        rig.backup(ApiRig.PHYSICAL, "extras: [{rekindle.dev/timeline: '7'}]");
        rig.space.patch(
                Kind.ACTION_SET,
                rig.space.name() + "-nightly",
                "metadata: {annotations: {rekindle.dev/roles: 'true'}}");
    }

    /** Ends the Job, with a Pod that has left this termination message. */
    private void succeed(Job job, String message) {
        rig.pod(
                "{name: %s, labels: {batch.kubernetes.io/controller-uid: '%s'}}"
                        .formatted(Meta.name(job), Meta.uid(job)),
                "other");
        rig.space.setStatus(
                Kind.POD,
                Meta.name(job),
                "{phase: Succeeded, containerStatuses: [{name: db, state: {terminated: {exitCode: 0, message: '%s'}}}]}"
                        .formatted(message));
        rig.succeed(job);
    }

    @Test
    void thePrimaryGoesFirstAndItsStandbysGetItsResultAfterARestartOfTheOperator() {
        rig.restore("r", "primaryClaim: data-1, " + ApiRig.claims(3, "Parallel"));
        rig.start();
        Job primary = rig.running();
        assertThat(Meta.name(primary)).endsWith("-1");
        assertThat(ApiRig.env(primary))
                .containsEntry("REKINDLE_ROLE", "Primary")
                .containsEntry("REKINDLE_TIMELINE", "8");

        rig.stop();
        succeed(primary, "{\"stopped\": \"at 0/16\", \"timeline\": 9, \"forStandbys\": \"9 0/16\"}");
        rig.start();
        List<Job> standbys = rig.running(2);

        assertThat(standbys)
                .allSatisfy(job -> assertThat(ApiRig.env(job))
                        .containsEntry("REKINDLE_ROLE", "Standby")
                        .containsEntry("REKINDLE_FROM_PRIMARY", "9 0/16"));
        standbys.forEach(rig::succeed);
        rig.awaitRestore("r", Reason.Completed, "Recovery stopped at 0/16. The new timeline is 9.");
        assertThat(rig.rekindle("status", "r").text())
                .contains("data-0 (new), for a standby", "data-1 (new), for the primary");
        assertThatThrownBy(() -> rig.space.patch(Kind.RESTORE, "r", "spec: {primaryClaim: null}"))
                .hasMessageContaining("cannot be added or removed");

        rig.restore("next", "primaryClaim: data, " + ApiRig.ONE_CLAIM);
        assertThat(ApiRig.env(rig.running())).containsEntry("REKINDLE_TIMELINE", "10");
    }

    @Test
    void noStandbyStartsWithoutThePrimarysResult() {
        rig.restore("r", "primaryClaim: data-0, " + ApiRig.claims(2, "Parallel"));
        rig.start();
        rig.succeed(rig.running());

        assertThat(rig.awaitFailure("r", Reason.JobFailed, "left no forStandbys")
                        .status()
                        .allActions())
                .hasSize(1);
    }

    @Test
    void restoresThatArePlannedAtOnceGetTimelinesOfTheirOwn() {
        IntStream.range(0, 6)
                .forEach(n -> rig.restore(
                        "r" + n,
                        "primaryClaim: c%d, ".formatted(n)
                                + ApiRig.ONE_CLAIM.replace("{name: data}", "{name: c" + n + "}")));
        rig.start();

        assertThat(rig.running(6))
                .map(job -> ApiRig.env(job).get("REKINDLE_TIMELINE"))
                .containsExactlyInAnyOrder("8", "9", "10", "11", "12", "13");
    }
}
