package dev.rekindle.system.upgrade;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.compatibility.Release;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.BackupRig;
import dev.rekindle.system.rig.LostCluster;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.OperatorProcess;
import dev.rekindle.testbed.cluster.Checkout;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;
import tools.jackson.databind.JsonNode;

/** The released operator begins the work, and today's finishes it. The test plays the Jobs. */
@Tag("own-crds")
@Isolated
class UpgradeIT {
    @RegisterExtension
    final BackupRig rig = new BackupRig();

    private void takeBackups() {
        rig.completeBackup("retentionPeriod: 7d");
        rig.backup(rig.space, "a-dump-whose-name-is-so-long-that-its-jobs-need-a-digest", ApiRig.TWO_STEPS, "");
        rig.backup(rig.space, "of-cluster", ApiRig.PHYSICAL, "");
    }

    /** Leaves one Job running for each of: a Restore into claims, a load, a scale-out, a new Cluster and a log. */
    private void requestWork() {
        rig.statefulSet(0);
        rig.database("shop-0");
        rig.restore("fill", ApiRig.claims(2, "Serial"));
        rig.restore(
                "load",
                "backup: {name: a-dump-whose-name-is-so-long-that-its-jobs-need-a-digest, namespace: '%{namespace}'}, "
                        + ApiRig.INTO_PODS);
        rig.scaleOut("more", 1, "");
        rig.space.apply(
                "{apiVersion: apps.kubeblocks.io/v1, kind: ComponentDefinition, metadata: {name: '%{namespace}'}, spec: {runtime: {containers: [{name: db, image: db}]}}}");
        LostCluster.describe(
                rig.space,
                "of-cluster",
                Labels.COMPONENT_NAME + ": db",
                "terminationPolicy: Delete, componentSpecs: [{name: db, componentDef: %s, replicas: 1, volumeClaimTemplates: [{name: data, spec: %s}]}]"
                        .formatted(rig.space.name(), ApiRig.VOLUME),
                "");
        LostCluster.request(rig.space, "back", "again", "backupName: of-cluster");
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: ActionSet, metadata: {name: '%{namespace}-log'}, spec: {backupType: Continuous, backup: {backupData: "
                        + ApiRig.SCRIPT + "}}}");
        rig.space.apply("""
                {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupPolicy, metadata: {name: logs}, spec: {backupRepoName: '%{namespace}',
                 target: {podSelector: {matchLabels: {shard: a}}}, backupMethods: [{name: wal, actionSetName: '%{namespace}-log'}]}}
                ---
                {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupSchedule, metadata: {name: s}, spec: {backupPolicyName: logs,
                 schedules: [{backupMethod: wal, enabled: true, cronExpression: '*/5 * * * *'}]}}""");
        rig.running(5);
        rig.space.list(Kind.RESTORE).forEach(restore -> rig.awaitRestore(Meta.name(restore), Reason.WaitingForPod));
    }

    private static boolean restores(Job job) {
        return Meta.label(job, Labels.RESTORE_UID).isPresent();
    }

    @Test
    void workThatTheReleaseBeganIsFinished() throws IOException {
        try (OperatorProcess released = rig.startReleased()) {
            takeBackups();
            requestWork();
            writeWhatIsStored();
        }
        List<Job> begun = rig.running(5).stream().filter(UpgradeIT::restores).toList();
        String log = rig.space.list(Kind.BACKUP).stream()
                .map(Backup::name)
                .filter(name -> name.startsWith("s-wal"))
                .findAny()
                .orElseThrow();

        rig.start();
        begun.forEach(rig::succeed);
        rig
                .space
                .until(
                        "the second Job of fill and of load",
                        () -> Optional.of(rig.running(3))
                                .filter(jobs -> jobs.stream()
                                                .filter(UpgradeIT::restores)
                                                .count()
                                        == 2))
                .stream()
                .filter(UpgradeIT::restores)
                .forEach(rig::succeed);
        rig.arrive("more", "db-1");
        rig.space.await(Kind.CLUSTER, "again", cluster -> true);
        rig.settle();

        List.of("fill", "load").forEach(restore -> rig.awaitRestore(restore, Reason.Completed));
        List.of("more", "back").forEach(request -> rig.awaitEnd(request, OpsPhase.Succeed, Reason.Completed));
        assertThat(rig.space.list(Kind.RESTORE).stream()
                        .flatMap(restore -> restore.status().allActions().stream())
                        .map(RestoreAction::jobUid))
                .as("no Job ran twice")
                .hasSize(6)
                .containsAll(begun.stream().map(Meta::uid).toList());
        assertThat(Meta.label(rig.job("dp-backup"), Labels.BACKUP_UID))
                .contains(Meta.uid(rig.space.get(Kind.BACKUP, log)));
        assertThat(Meta.annotation(rig.space.get(Kind.BACKUP, "nightly"), Labels.STORED_AT))
                .contains("claim pvc-" + rig.space.name());
        rig.awaitSchedule("Available");
    }

    @Test
    void everyRouteJsonFieldAndMetricOfTheReleaseIsServed() {
        Set<String> released;
        try (OperatorProcess operator = rig.startReleased()) {
            takeBackups();
            requestWork();
            rig.restore("refused", "backup: {name: absent, namespace: '%{namespace}'}, " + ApiRig.ONE_CLAIM);
            rig.awaitFailure("refused", Reason.BackupNotFound);
            rig.space.apply("""
                    {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: recovered}, spec: {bootstrap: {recovery: {source: origin}},
                     externalClusters: [{name: origin, plugin: {name: pgbackrest.cnpg.opera.com, parameters: {pgbackrestObjectName: archive, stanza: shop}}}]}}""");
            rig.space.until(
                    "the recovery's page",
                    () -> Optional.of(Rig.http(operator.httpPort(), "/recoveries/" + rig.space.name() + "/recovered"))
                            .filter(page -> page.statusCode() == 200));
            released = served(operator.httpPort(), operator.probePort());
        }

        rig.start();

        assertThat(released)
                .contains(
                        "/api/v1/restores/%s/fill .actions[].env[].source".formatted(rig.space.name()),
                        "metric rekindle_restores [phase, reason]");
        // A Restore's duration is counted by the operator that sees it end.
        rig.restore("refused-too", "backup: {name: absent, namespace: '%{namespace}'}, " + ApiRig.ONE_CLAIM);
        rig.awaitFailure("refused-too", Reason.BackupNotFound);
        Awaitility.await()
                .untilAsserted(() -> assertThat(served(rig.operator.httpPort(), rig.operator.probePort()))
                        .containsAll(released));
    }

    /** Each route with its status and type, each field of a JSON answer, and each metric with its labels. */
    private Set<String> served(int dashboard, int probes) {
        Set<String> facts = new TreeSet<>();
        for (String line : Rig.read(Release.FIRST.file("routes.txt")).lines().toList()) {
            String[] route = rig.space.fill(line, Map.of()).split(" ");
            HttpResponse<InputStream> answer = HttpClient.newBuilder()
                    .proxy(HttpClient.Builder.NO_PROXY)
                    .build()
                    .sendAsync(
                            HttpRequest.newBuilder(URI.create("http://127.0.0.1:"
                                            + (route[0].equals("probes") ? probes : dashboard) + route[1]))
                                    .build(),
                            HttpResponse.BodyHandlers.ofInputStream())
                    .join();
            String type = answer.headers().firstValue("Content-Type").orElse("");
            facts.add(route[1] + " " + answer.statusCode() + " " + type);
            if (type.contains("json")) {
                addFields(facts, route[1] + " ", Json.MAPPER.readTree(answer.body()));
            }
        }
        Pattern.compile("(?m)^(rekindle_\\w+)(?:\\{(.*)})? ")
                .matcher(Rig.http(probes, "/metrics").body())
                .results()
                .forEach(sample -> facts.add("metric " + sample.group(1) + " "
                        + Pattern.compile("(\\w+)=\"")
                                .matcher(requireNonNullElse(sample.group(2), ""))
                                .results()
                                .map(label -> label.group(1))
                                .toList()));
        return facts;
    }

    private static void addFields(Set<String> facts, String path, JsonNode value) {
        facts.add(path);
        value.properties().forEach(field -> addFields(facts, path + "." + field.getKey(), field.getValue()));
        if (value.isArray()) {
            value.forEach(item -> addFields(facts, path + "[]", item));
        }
    }

    /** The source of a baseline's stored-objects.json. */
    private void writeWhatIsStored() throws IOException {
        List<GenericKubernetesResource> objects = Stream.of(
                        Kind.RESTORE,
                        Kind.OPS_REQUEST,
                        Kind.BACKUP,
                        Kind.BACKUP_SCHEDULE,
                        Kind.BACKUP_POLICY,
                        Kind.BACKUP_REPO,
                        Kind.ACTION_SET,
                        Kind.STATEFUL_SET)
                .flatMap(kind -> rig.space.all(kind).list().getItems().stream())
                .filter(object -> object.getMetadata().getNamespace() != null
                        || Meta.name(object).startsWith(rig.space.name()))
                .toList();
        objects.forEach(object -> object.getMetadata().setManagedFields(List.of()));
        Files.writeString(
                Checkout.root().resolve("testbed/target/stored-objects.json"),
                objects.stream().map(Json::write).collect(joining(",\n", "[\n", "\n]\n")));
    }
}
