package dev.rekindle.system.jobs;

import static dev.rekindle.system.rig.ApiRig.ONE_CLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.NodeRig;
import io.fabric8.kubernetes.api.model.DeleteOptionsBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.policy.v1.EvictionBuilder;
import io.fabric8.kubernetes.client.dsl.PodResource;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Real Jobs that something else acts on: a drain, and a queue. The test stands in for both. */
class InterferenceNodeIT {
    @RegisterExtension
    final NodeRig rig = new NodeRig(false);

    private Pod podThatSays(String words) {
        return rig.space.until(
                "a Pod to say " + words,
                () -> rig.space.list(Kind.POD).stream()
                        .filter(pod -> "Running".equals(pod.getStatus().getPhase()) && !Meta.terminating(pod))
                        .filter(pod -> resource(pod).getLog().contains(words))
                        .findAny());
    }

    private PodResource resource(Pod pod) {
        return rig.shared.client.pods().inNamespace(rig.space.name()).withName(Meta.name(pod));
    }

    @Test
    void twoEvictionsUseUpNoRetryAndTheWorkloadsServiceAndBudgetMissTheJob() {
        rig.space.apply("""
                {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db}, spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}}
                ---
                {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: db}}}""");
        rig.backup(rig.filling("echo >>/data/tries; n=`wc -l </data/tries`; echo try $n; [ $n = 3 ] || sleep 600"), "");
        rig.restore("r", ONE_CLAIM.replace("{name: data}", "{name: data, labels: {app: db}}"));

        for (String attempt : List.of("try 1", "try 2")) {
            Pod pod = podThatSays(attempt);
            assertThat(rig.shared
                            .client
                            .discovery()
                            .v1()
                            .endpointSlices()
                            .inNamespace(rig.space.name())
                            .list()
                            .getItems())
                    .singleElement()
                    .satisfies(slice -> assertThat(slice.getEndpoints()).isNullOrEmpty());
            assertThat(resource(pod)
                            .evict(new EvictionBuilder()
                                    .withNewMetadata()
                                    .withName(Meta.name(pod))
                                    .withNamespace(rig.space.name())
                                    .endMetadata()
                                    .withDeleteOptions(new DeleteOptionsBuilder()
                                            .withGracePeriodSeconds(1L)
                                            .build())
                                    .build()))
                    .as("whether the budget allows the eviction")
                    .isTrue();
        }

        rig.awaitRestore("r", Reason.Completed);
        assertThat(rig.inClaim("data", "wc -l </claim/tries")).isEqualTo("3");
    }

    @Test
    void aJobThatIsResumedBeforeItsReleaseStartsNoPod() {
        rig.start("cannot-record-job");
        rig.backup(rig.filling("echo once >>/data/table"), "");
        rig.restore("r", ONE_CLAIM);
        rig.awaitRestore("r", Reason.ApiError, "denied by the test");
        String job = Meta.name(rig.space.list(Kind.JOB).get(0));

        rig.space.patch(Kind.JOB, job, "spec: {suspend: false}");
        rig.space.await(Kind.JOB, job, resumed -> resumed.getStatus().getStartTime() != null);
        assertThat(rig.space.list(Kind.POD)).isEmpty();

        rig.start();
        rig.awaitRestore("r", Reason.Completed);
        assertThat(rig.inClaim("data", "cat /claim/table")).isEqualTo("once");
    }
}
