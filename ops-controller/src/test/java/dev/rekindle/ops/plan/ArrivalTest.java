package dev.rekindle.ops.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.peer.InstanceSetStatus;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArrivalTest {
    private static final ScaleOutPlan.NewInstance INSTANCE =
            new ScaleOutPlan.NewInstance("db-1", 1, Map.of("data", "data-db-1"), "fill", null);
    private static final String READY = "conditions: [{type: Ready, status: 'True'}]";
    private static final String FAILURE = "{type: InstanceFailure, status: 'True', message: '[\"db-1\"]'}";

    private String requestSpec = "";
    private Map<String, PersistentVolumeClaim> claims = Map.of(
            "data-db-1",
            Json.readYaml("metadata: {labels: {rekindle.dev/ops-uid: request-uid}}", PersistentVolumeClaim.class));

    private Arrival arrival(Optional<Pod> pod, String instanceSetCondition) {
        return Arrival.of(
                Json.readYaml("{metadata: {uid: request-uid}, spec: {%s}}".formatted(requestSpec), OpsRequest.class),
                INSTANCE,
                pod,
                claims,
                Json.readYaml("conditions: [%s]".formatted(instanceSetCondition), InstanceSetStatus.class));
    }

    private static Optional<Pod> podWith(String status) {
        return Optional.of(Json.readYaml(
                "{metadata: {}, spec: {volumes: [{persistentVolumeClaim: {claimName: data-db-1}}]}, status: {%s}}"
                        .formatted(status),
                Pod.class));
    }

    @Test
    void anInstanceIsPendingUntilItsPodExistsAndDoneOnceThatIsReady() {
        assertThat(arrival(Optional.empty(), ""))
                .extracting(Arrival::state, Arrival::done)
                .containsExactly(OpsStatus.State.Pending, false);
        assertThat(arrival(podWith(""), ""))
                .extracting(Arrival::state, Arrival::done)
                .containsExactly(OpsStatus.State.Processing, false);
        assertThat(arrival(podWith(READY), ""))
                .extracting(Arrival::state, Arrival::done)
                .containsExactly(OpsStatus.State.Succeed, true);
    }

    @Test
    void aDeletedClaimFailsTheInstanceBeforeItsPodExists() {
        claims = Map.of();
        Arrival arrival = arrival(Optional.empty(), "");

        assertThat(arrival).extracting(Arrival::state, Arrival::done).containsExactly(OpsStatus.State.Failed, true);
        assertThat(arrival.message()).contains("Claim data-db-1 is no longer the one that was restored");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            conditions: [{type: PodScheduled, status: 'False', message: No disk.}]              | It fits no node: No disk.
            initContainerStatuses: [{name: init, state: {waiting: {reason: ImagePullBackOff}}}] | Container init is in ImagePullBackOff.
            containerStatuses: [{name: db, state: {running: {}}}]                               | If this lasts, see its log.
            """)
    void aPodThatIsNotReadySaysWhy(String status, String why) {
        assertThat(arrival(podWith(status), "").message()).isEqualTo("Pod db-1 is not Ready. " + why);
    }

    @Test
    void aReadyPodDoesNotCountWhileItsInstanceSetCallsItUnavailable() {
        String unavailable = "{type: InstanceAvailable, status: 'False', message: '[\"db-1\"]'}";

        assertThat(arrival(podWith(READY), unavailable).state()).isEqualTo(OpsStatus.State.Processing);
        assertThat(arrival(podWith(READY), unavailable.replace("db-1", "db-10")).state())
                .isEqualTo(OpsStatus.State.Succeed);
    }

    @Test
    void anInstanceSetsFailureEndsAScaleOutButNotAClusterRestore() {
        assertThat(arrival(podWith(""), FAILURE))
                .isEqualTo(new Arrival(
                        OpsStatus.State.Failed, "Pod db-1 is reported as failed by its InstanceSet. See its log."));

        requestSpec = "restore: {backupName: nightly}";
        assertThat(arrival(podWith(""), FAILURE).state()).isEqualTo(OpsStatus.State.Processing);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Processing | keeps trying to pull image db:2 | state: {waiting: {reason: ErrImagePull}}
            Processing | keeps trying to pull image db:2 | state: {waiting: {reason: ImagePullBackOff}}
            Processing | is not Ready                    | state: {running: {}}
            Failed     | CrashLoopBackOff                | state: {waiting: {reason: CrashLoopBackOff}}
            Failed     | reported as failed              | state: {running: {}}, lastState: {terminated: {exitCode: 1}}
            """)
    void aFailedImagePullIsWaitedOutAndAnyOtherReportedFailureIsNot(
            OpsStatus.State state, String words, String container) {
        Arrival arrival =
                arrival(podWith("containerStatuses: [{name: db, image: 'db:2', %s}]".formatted(container)), FAILURE);

        assertThat(arrival.state()).isEqualTo(state);
        assertThat(arrival.message()).contains(words);
    }
}
