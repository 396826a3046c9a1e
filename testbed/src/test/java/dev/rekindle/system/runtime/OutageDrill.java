package dev.rekindle.system.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.Needs;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.testbed.OperatorProcess;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.cluster.Launcher;
import dev.rekindle.testbed.cluster.NativeCluster;
import dev.rekindle.testbed.demo.Databases;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The packaged operator on a real node. It takes the API server away from every other test, so it runs only by name. */
@Needs(Needs.Need.NATIVE_CLUSTER)
class OutageDrill {
    @RegisterExtension
    final NodeRig rig = new NodeRig();

    private OperatorProcess launch() {
        return new OperatorProcess(
                Launcher.PACKAGE, rig.shared.cluster.kubeconfig(), "", "--datasafed-image=" + rig.images.datasafed());
    }

    private void scaleOutUntilItsJobRuns(String request) {
        rig.space.apply(Resources.text(Databases.class, "scale-out.yaml").replace("grow-shard-b", request));
        rig.space.until(
                "a Job of " + request,
                () -> rig.space.list(Kind.JOB).stream()
                        .filter(job ->
                                Meta.label(job, Labels.RESTORE_UID).isPresent() && !Jobs.idle(job) && !Jobs.ended(job))
                        .findAny());
    }

    @Test
    void aScaleOutEndsInTheRightRowsAfterAKillAndAfterAMinuteWithoutTheApiServer() {
        Databases databases = rig.databases();
        databases.prepare();
        databases.startShards();
        String rows = databases.rows("shard-b-0");
        databases.backUp("both-shards", "shards", "physical");
        rig.stop();

        try (OperatorProcess killed = launch()) {
            scaleOutUntilItsJobRuns("first");
            killed.kill();
        }
        assertThat(rig.space.get(Kind.OPS_REQUEST, "first").status().replicaChange())
                .isNull();
        try (OperatorProcess successor = launch()) {
            rig.awaitRequest("first", Reason.Completed);
            assertThat(databases.rows("shard-b-1")).isEqualTo(rows);

            scaleOutUntilItsJobRuns("second");
            Instant began = Instant.now();
            ((NativeCluster) rig.shared.cluster).restartApiServer(Duration.ofSeconds(60));
            assertThat(rig.awaitRequest("second", Reason.Completed).status().completionTimestamp())
                    .isAfter(began.plusSeconds(60));
            assertThat(databases.rows("shard-b-2")).isEqualTo(rows);
        }
        assertThat(rig.space.list(Kind.RESTORE))
                .hasSize(2)
                .allMatch(restore -> restore.status().allActions().size() == 1);
    }
}
