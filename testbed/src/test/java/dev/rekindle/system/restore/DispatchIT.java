package dev.rekindle.system.restore;

import static dev.rekindle.system.rig.ApiRig.INTO_PODS;
import static dev.rekindle.system.rig.ApiRig.LOGICAL;
import static dev.rekindle.system.rig.ApiRig.TWO_STEPS;
import static dev.rekindle.system.rig.ApiRig.env;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Variables;
import dev.rekindle.system.rig.ApiRig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The Restore and dispatch verticles together, over the event bus. KubeBlocks' controllers are the testbed's stand-in. */
class DispatchIT {
    private static final String FORGED =
            "[{name: DP_TARGET_CLUSTER_TOPOLOGY, value: forged}, {name: DP_TARGET_COMPONENT_SERVICE_VERSION, value: forged}, {name: DP_TARGET_COMPONENT_SERVICE_VERSION_SELECTOR, value: forged}]";
    private static final String COMPONENT = "replicas: 1, serviceVersion: 3.3.0";

    @RegisterExtension
    final ApiRig rig = new ApiRig();

    private void load(String actionSet) {
        rig.backup(actionSet, "");
        rig.restore("r", INTO_PODS);
    }

    private void changeVersion(String version) {
        rig.space.patch(Kind.COMPONENT, "shop-db", "spec: {serviceVersion: " + version + "}");
    }

    private void observeComponent() {
        rig.space.setStatus(
                Kind.COMPONENT,
                "shop-db",
                Map.of(
                        "observedGeneration",
                        rig.space.get(Kind.COMPONENT, "shop-db").getMetadata().getGeneration()));
    }

    @Test
    void forgeriesInEverySourceAreDroppedAndTheReceiptOutlivesJobAndProcess() {
        rig.space.apply(
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: imported}, data: {CLUSTER_TOPOLOGY: forged}}");
        rig.cluster(COMPONENT, "env: " + FORGED + ", envFrom: [{prefix: DP_TARGET_, configMapRef: {name: imported}}]");
        rig.backup(
                LOGICAL.replace("restore: {", "restore: {withParameters: [DP_TARGET_CLUSTER_TOPOLOGY], ")
                        + ", parametersSchema: {openAPIV3Schema: {properties: {DP_TARGET_CLUSTER_TOPOLOGY: {type: string}}}}, env: "
                        + FORGED,
                "");
        rig.space.setStatus(Kind.BACKUP, "nightly", "backupMethod: {env: " + FORGED + "}");
        rig.restore(
                "r", INTO_PODS + ", parameters: [{name: DP_TARGET_CLUSTER_TOPOLOGY, value: forged}], env: " + FORGED);
        rig.start();

        Job job = rig.running();
        assertThat(env(job))
                .containsEntry(Variables.TOPOLOGY, "replication")
                .containsEntry(Variables.SERVICE_VERSION, "3.3.0")
                .doesNotContainKey(Variables.VERSION_SELECTOR);
        assertThat(Json.write(job)).doesNotContain("forged");
        rig.succeed(job);
        rig.awaitSettled("r");
        rig.start();

        JsonNode action = rig.dashboard("r", RestorePhase.Completed).at("/actions/0");
        assertThat(rig.space.list(Kind.JOB)).isEmpty();
        assertThat(action.at("/target/uid").asString()).isEqualTo(Meta.uid(rig.space.get(Kind.POD, "shop-db-0")));
        assertThat(action.path("checked")
                        .valueStream()
                        .map(object -> object.asString().split(" ")[0]))
                .containsExactly("Pod/shop-db-0", "InstanceSet/shop-db", "Component/shop-db", "Cluster/shop");
        assertThat(action.path("env")
                        .valueStream()
                        .filter(entry -> entry.path("name").asString().equals(Variables.TOPOLOGY)
                                && entry.path("dropped").asBoolean(false))
                        .map(entry -> entry.path("source").asString()))
                .containsExactly(
                        "parameters", "ActionSet", "backup method", "Restore", "target Pod", "target Pod envFrom");
    }

    @Test
    void anImportThatWouldSupplyTheSelectorIsRefusedByName() {
        rig.space.apply(
                "{apiVersion: v1, kind: Secret, metadata: {name: imported}, stringData: {VERSION_SELECTOR: forged}}");
        rig.cluster(COMPONENT, "envFrom: [{prefix: DP_TARGET_COMPONENT_SERVICE_, secretRef: {name: imported}}]");
        load(LOGICAL);
        rig.start();
        rig.awaitFailure("r", Reason.ReservedVariable, "Secret imported");
        rig.assertNothingWasCreated();
    }

    @Test
    @Tag("after-kubeblocks-1.0")
    void theInstanceDecidesTheTemplateWhateverThePodsLabelSays() {
        rig.cluster(
                "replicas: 2, serviceVersion: 3.3.0, enableInstanceAPI: true, instances: [{name: canary, serviceVersion: 3.4.0}]",
                "");
        rig.space.patch(Kind.POD, "shop-db-0", "metadata: {labels: {apps.kubeblocks.io/instance-template: canary}}");
        rig.space.patch(Kind.POD, "shop-db-canary-0", "metadata: {labels: {apps.kubeblocks.io/instance-template: ''}}");
        rig.backup(LOGICAL, "");
        rig.restore("r", INTO_PODS.replace("matchLabels", "strategy: All, matchLabels"));
        rig.start();
        assertThat(rig.running(2))
                .extracting(job -> env(job).get("DP_DB_HOST"), job -> env(job).get(Variables.SERVICE_VERSION))
                .containsExactlyInAnyOrder(
                        tuple("shop-db-0.shop-db-headless", "3.3.0"),
                        tuple("shop-db-canary-0.shop-db-headless", "3.4.0"));
    }

    @Test
    void aChangeBetweenTwoStepsReachesTheSecondJobOnlyAndOnlyOnceObserved() {
        rig.cluster(COMPONENT, "");
        load(TWO_STEPS);
        rig.start();
        Job first = rig.running();
        changeVersion("3.4.0");
        rig.succeed(first);
        rig.awaitRestore("r", Reason.TargetNotObserved, "Component shop-db is at generation 2");
        assertThat(rig.space.list(Kind.JOB)).hasSize(1);

        observeComponent();
        assertThat(env(rig.running())).containsEntry(Variables.SERVICE_VERSION, "3.4.0");
        assertThat(env(rig.space.get(Kind.JOB, Meta.name(first)))).containsEntry(Variables.SERVICE_VERSION, "3.3.0");
    }

    @Test
    void anEmptyVersionIsEmittedAndAPodWithoutTheTemplateLabelWorks() {
        rig.cluster("replicas: 1", "");
        rig.space.patch(Kind.POD, "shop-db-0", "metadata: {labels: {apps.kubeblocks.io/instance-template: null}}");
        load(LOGICAL);
        rig.start();
        assertThat(env(rig.running()))
                .containsEntry(Variables.SERVICE_VERSION, "")
                .containsEntry(Variables.TOPOLOGY, "replication");
    }

    @Test
    void aMissingClusterIsWaitedForAndARecreatedOneFailsClosed() {
        rig.cluster(COMPONENT, "");
        rig.space.delete(Kind.CLUSTER, "shop");
        load(LOGICAL);
        rig.start();
        rig.awaitRestore("r", Reason.TargetNotObserved, "Cluster shop does not exist");
        rig.space.apply(
                "{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: shop}, spec: {terminationPolicy: Delete}}");
        rig.awaitFailure("r", Reason.TargetUnverified, "Cluster shop is not the one");
        rig.assertNothingWasCreated();
    }

    @Test
    void aRealRbacDenialFailsClosed() {
        rig.cluster(COMPONENT, "");
        rig.space.apply("""
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRole
                metadata: {name: '%{namespace}'}
                rules:
                  - {apiGroups: ['*'], resources: ['*'], verbs: [list, watch]}
                  - {apiGroups: ['', batch, rekindle.dev, dataprotection.kubeblocks.io, workloads.kubeblocks.io], resources: ['*'], verbs: ['*']}
                ---
                apiVersion: rbac.authorization.k8s.io/v1
                kind: ClusterRoleBinding
                metadata: {name: '%{namespace}'}
                roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: '%{namespace}'}
                subjects: [{kind: Group, name: '%{namespace}'}]
                """);
        load(LOGICAL);
        rig.start(rig.shared.as("may-not-get-components", rig.space.name()));
        rig.awaitFailure("r", Reason.AccessDenied, "403", "components");
        rig.assertNothingWasCreated();
    }

    @Test
    void aJobIsTheRecordOfItsActionEvenWhenItsPodIsGone() {
        rig.cluster(COMPONENT, "");
        load(LOGICAL);
        rig.start();
        Job job = rig.running();
        rig.space.delete(Kind.POD, "shop-db-0");
        rig.space.delete(Kind.CLUSTER, "shop");
        rig.start();
        rig.succeed(job);
        assertThat(rig.awaitRestore("r", Reason.Completed).status().allActions())
                .extracting(RestoreAction::jobUid)
                .containsExactly(Meta.uid(job));
    }

    @Test
    void d12AJobThatVanishedFailsTheRestoreAndIsNotRunAgain() {
        rig.database("db-0");
        load(TWO_STEPS.replace("image: tools", "image: tools, onError: Continue"));
        rig.start();
        rig.space.delete(Kind.JOB, Meta.name(rig.running()));
        assertThat(rig.awaitFailure("r", Reason.JobVanished).status().allActions())
                .hasSize(1);
        assertThat(rig.space.list(Kind.JOB)).isEmpty();
    }

    @Test
    void d12APodThatAppearsDuringAStepGetsNoJobOfIt() {
        rig.database("db-1");
        rig.backup(LOGICAL, "");
        rig.restore("r", INTO_PODS.replace("matchLabels", "strategy: All, matchLabels"));
        rig.start();
        Job job = rig.running();
        rig.database("db-0");
        rig.succeed(job);
        assertThat(rig.awaitRestore("r", Reason.Completed).status().allActions())
                .extracting(action -> action.target().name())
                .containsExactly("db-1");
    }

    @ParameterizedTest
    @CsvSource({
        "cannot-record-job, nothing",
        "cannot-release-job, nothing",
        "cannot-record-job, version",
        "cannot-release-job, version",
        "cannot-release-job, pod"
    })
    void aJobStaysSuspendedUntilItIsOnRecordAndIsVerifiedAgainAfterARestart(String fault, String change) {
        rig.cluster(COMPONENT, "");
        load(LOGICAL);
        rig.start(fault);
        rig.awaitRestore("r", Reason.ApiError, "denied by the test");
        rig.stop();
        Job held = rig.space.list(Kind.JOB).get(0);
        assertThat(Jobs.suspended(held)).isTrue();

        if (change.equals("version")) {
            changeVersion("3.4.0");
            observeComponent();
        } else if (change.equals("pod")) {
            rig.space.delete(Kind.POD, "shop-db-0");
            rig.settle();
        }
        rig.start();
        if (change.equals("nothing")) {
            assertThat(Meta.uid(rig.running())).isEqualTo(Meta.uid(held));
        } else {
            rig.awaitFailure("r", Reason.TargetChanged, "That Job was not run");
            assertThat(rig.space.list(Kind.JOB)).isEmpty();
        }
    }

    @Test
    void anExecJobMayEnterItsOnePodAndCancellingSaysWhatItCannotStop() {
        rig.database("db-0");
        rig.backup("backupType: Full, restore: {postReady: [{exec: {command: [reload]}}]}", "");
        rig.restore("r", INTO_PODS.replace("jobAction", "execAction"));
        rig.start();
        Job job = rig.running();
        assertThat(rig.space
                        .get(Kind.ROLE, job.getSpec().getTemplate().getSpec().getServiceAccountName())
                        .getRules())
                .isNotEmpty()
                .allMatch(rule -> rule.getResourceNames().equals(List.of("db-0")));

        rig.space.patch(Kind.RESTORE, "r", "spec: {cancel: true}");
        rig.awaitRestore("r", Reason.Cancelled, "may still be running");
    }

    @Test
    void aLaterStepWaitsForThePodThatTheEarlierOneLoaded() {
        rig.database("db-0");
        rig.database("db-1");
        load(TWO_STEPS);
        rig.start();
        Job first = rig.running();
        rig.space.setStatus(Kind.POD, "db-0", "conditions: [{type: Ready, status: 'False'}]");
        rig.succeed(first);
        rig.awaitRestore("r", Reason.TargetPodNotReady, "db-0");
        rig.markReady("db-0");
        rig.succeed(rig.running());
        assertThat(rig.awaitRestore("r", Reason.Completed).status().allActions())
                .extracting(action -> action.target().name())
                .containsExactly("db-0", "db-0");
    }

    @ParameterizedTest
    @ValueSource(strings = {TWO_STEPS, LOGICAL})
    void aClusterThatWasWhollyRecreatedDuringAStepGetsNoSecondStepAndNoSuccess(String steps) {
        rig.cluster(COMPONENT, "");
        load(steps);
        rig.start();
        Job first = rig.running();
        Stream.of(Kind.POD, Kind.INSTANCE_SET, Kind.COMPONENT, Kind.CLUSTER)
                .forEach(kind -> rig.space.all(kind).delete());
        rig.cluster(COMPONENT, "");
        rig.succeed(first);
        assertThat(rig.awaitFailure("r", Reason.TargetUnverified, "earlier step")
                        .status()
                        .allActions())
                .hasSize(1);
    }
}
