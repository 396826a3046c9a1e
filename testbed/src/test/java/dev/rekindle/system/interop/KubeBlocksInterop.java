package dev.rekindle.system.interop;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Crds;
import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.Main;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.deploy.StartException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.kube.model.Variables;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Helm;
import dev.rekindle.system.rig.Host;
import dev.rekindle.system.rig.LostCluster;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.demo.Databases;
import io.fabric8.kubernetes.client.Config;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The chart's operator beside the real KubeBlocks: its manager, its data protection and datasafed. */
class KubeBlocksInterop {
    private static final String SYSTEM = "kb-system";
    private static final String DATA_PROTECTION = "kubeblocks-dataprotection";
    private static final String PART =
            "componentDef: pg, replicas: 1, volumeClaimTemplates: [{name: data, spec: " + ApiRig.VOLUME + "}]";

    private Host host;
    private Space space;
    private Databases databases;
    private String datasafed;
    private String rows;

    static Stream<Path> versions() {
        return Host.versions("kubeblocks");
    }

    @ParameterizedTest
    @MethodSource("versions")
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void scalesOutBringsBackAndLoads(Path version) {
        try (Host started = new Host()) {
            host = started;
            host.run(() -> {
                install(version);
                takeOneAloneAndHaveKubeBlocksRestoreIt();
                scaleOut();
                if (hasRestoreField()) {
                    restoreThroughTheSpec("files", "nightly");
                    restoreThroughTheSpec("dumped", "dump");
                }
                bringBack();
                loadElsewhere("plain", false);
                if (host.kubectl("explain", "clusters.apps.kubeblocks.io.spec.componentSpecs")
                        .contains("enableInstanceAPI")) {
                    loadElsewhere("instances", true);
                }
                bringShardsBack();
                importElsewhere();
            });
        }
    }

    private void install(Path version) {
        String manifest = Scratch.read(version.resolve("manifest.yaml"));
        host.cluster.derive(
                Host.imageIn(manifest, "/kubeblocks:"),
                Image.SHELL,
                version,
                "COPY manager /\nUSER 65532\nENTRYPOINT [\"/manager\"]");
        host.cluster.derive(
                Host.imageIn(manifest, "/kubeblocks-dataprotection:"),
                Image.SHELL,
                version,
                "COPY dataprotection /\nUSER 65532\nENTRYPOINT [\"/dataprotection\"]");
        host.cluster.derive(
                Host.imageIn(manifest, "/kubeblocks-tools:"),
                Image.KUBECTL,
                version,
                "COPY kbagent tini-static /bin/\nUSER 65532");
        datasafed = Host.datasafed(host.cluster, Host.imageIn(manifest, "/datasafed:"));
        host.kubectl("create", "-f", version.resolve("crds").toString());
        host.kubectl("create", "namespace", SYSTEM);
        host.kubectl("config", "set-context", "--current", "--namespace=" + SYSTEM);
        host.apply(manifest);
        host.kubectl("scale", "deployment/" + DATA_PROTECTION, "--replicas=0");
        host.apply(String.join("---\n", Crds.own()));

        space = Space.create(host.client, "shop");
        databases = new Databases(
                space,
                host.cluster.derive("docker.io/library/postgres:15", Image.POSTGRES, version.resolve("crds"), ""));
        // KubeBlocks does not quote a key for datasafed, so the usual key would end at its #.
        String key = "testbed-secret-key";
        ObjectStore store = ObjectStore.start(space, "s3", host.cluster.load(Image.MINIO), "512Mi", key);
        space.apply(ShippedBackups.bucket(
                        store, "name: main, annotations: {dataprotection.kubeblocks.io/is-default-repo: 'true'}")
                .replace(ObjectStore.SECRET_KEY, key));
        host.apply(Scratch.read(version.resolve("actionset.yaml")));
        space.apply(ShippedBackups.actionSets());
        ObjectNode pod = Json.readYaml(
                Resources.text(Databases.class, "postgres-pod.yaml").replace("%{image}", databases.image()),
                ObjectNode.class);
        ((ArrayNode) pod.at("/containers/0/env")).remove(1);
        // Without a rule, 1.2 gives an account no password.
        String passwordRule = host.kubectl("explain", "componentdefinitions.spec.systemAccounts")
                        .contains("passwordConfig")
                ? "passwordConfig"
                : "passwordGenerationPolicy";
        space.apply(
                Resources.text(KubeBlocksInterop.class, "kubeblocks-addon.yaml"),
                Map.of("podSpec", pod.toString(), "passwordRule", passwordRule));
        host.awaitRollout(SYSTEM, "kubeblocks");

        cluster("old", "clusterDef: pg, topology: standalone, componentSpecs: [{name: db, %s}]".formatted(PART));
        databases.fill("old-db-0", "old");
        rows = databases.rows("old-db-0");
        space.until(
                "the account",
                () -> Optional.of(databases.sql("old-db-0", "select count(*) from pg_roles where rolname = 'reporter'"))
                        .filter("1"::equals));
    }

    private void cluster(String name, String spec) {
        space.apply(
                "{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: %s}, spec: {terminationPolicy: Delete, %s}}"
                        .formatted(name, spec));
        space.await(Kind.CLUSTER, name, found -> "Running".equals(found.get("status", "phase")));
    }

    private void takeOneAloneAndHaveKubeBlocksRestoreIt() {
        Settings alone = Settings.local(true, Set.of(space.name()), new JobImages(datasafed, ""), false);
        Config config = Kubeconfigs.from(host.cluster.kubeconfig());
        // Its Lease may outlive the moment for which it ran.
        try (Operator operator = Awaitility.await()
                .atMost(Duration.ofMinutes(2))
                .ignoreException(StartException.class)
                .until(() -> Operator.start(config, alone), Objects::nonNull)) {
            space.apply(Rig.example("standalone.yaml")
                    .split("---")[0]
                    .replace("statefulset.kubernetes.io/pod-name: shop-0", "app.kubernetes.io/instance: old")
                    .replace("secretName: postgres", "secretName: old-db-account-postgres"));
            databases.backUp("by-rekindle", "shop", "physical");
            host.kubectl("scale", "deployment/" + DATA_PROTECTION, "--replicas=1");
            host.awaitRollout(SYSTEM, DATA_PROTECTION);
            assertThatThrownBy(() -> Operator.start(config, alone))
                    .hasMessageContaining("data-protection controller is running");
        }
        // KubeBlocks 1.0 makes no policy if it comes to the Cluster before the template, until the Cluster changes.
        host.kubectl("wait", "backuppolicytemplate/pg", "--for=jsonpath={.status.phase}=Available", "--timeout=2m");
        space.patch(Kind.CLUSTER, "old", "metadata: {annotations: {look: again}}");
        space.await(
                Kind.BACKUP_REPO,
                "main",
                repo -> Conditions.isMet(repo.status().conditions(), "StorageProviderReady")
                        && BackupRepo.READY.equals(repo.status().phase()));
        space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Restore, metadata: {name: theirs}, spec: {backup: {name: by-rekindle, namespace: '%{namespace}'}, "
                        + ApiRig.ONE_CLAIM.replace("{name: data}", "{name: data-theirs-0}") + "}}");
        space.await(Kind.KUBEBLOCKS_RESTORE, "theirs", restore -> "Completed".equals(restore.get("status", "phase")));
        space.apply("{apiVersion: v1, kind: Secret, metadata: {name: postgres}, stringData: {password: unused}}");
        databases.apply("shard.yaml", Map.of("shard", "theirs"));
        assertThat(databases.rows("theirs-0")).isEqualTo(rows);
        space.delete(Kind.STATEFUL_SET, "theirs");

        new Helm(host.cluster, "default")
                .install(
                        "{operator: {image: %s, replicas: 1, volumeHandover: true, accountKeySecret: %s/kubeblocks-secret}, jobs: {datasafedImage: %s}}"
                                .formatted(host.cluster.load(Image.OPERATOR), SYSTEM, datasafed));
    }

    private void backUp(String name, String policy, String method) {
        space.await(Kind.BACKUP_POLICY, policy, found -> found.getStatus() != null);
        assertThat(databases.backUp(name, policy, method).getMetadata().getFinalizers())
                .containsExactly("dataprotection.kubeblocks.io/finalizer");
    }

    private static void awaitSuccess(Space in, String request) {
        OpsStatus status = in.await(
                        Kind.OPS_REQUEST, request, found -> found.status().ended())
                .status();
        assertThat(status.phase())
                .as(Rig.ready(status.conditions()).getMessage())
                .isEqualTo(OpsPhase.Succeed);
    }

    private void scaleOut() {
        backUp("nightly", "old-db-backup-policy", "addon");
        backUp("dump", "old-db-backup-policy", "logical");
        space.apply("""
                {apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: grow}, spec: {type: HorizontalScaling, clusterName: old,
                  horizontalScaling: [{componentName: db, scaleOut: {replicaChanges: 1, fromBackup: {policyName: old-db-backup-policy}}}]}}""");
        awaitSuccess(space, "grow");
        assertThat(databases.rows("old-db-1")).isEqualTo(rows);
    }

    private void assertLogsIn(String pod, String user, String password) {
        assertThat(space.exec(
                        pod,
                        "env",
                        "PGPASSWORD=" + password,
                        "psql",
                        "-XAt",
                        "-h",
                        "127.0.0.1",
                        "-U",
                        user,
                        "-d",
                        "postgres",
                        "-c",
                        "select 1"))
                .isEqualTo("1");
    }

    private boolean hasRestoreField() {
        return Pattern.compile("(?m)^ +restore\\s")
                .matcher(host.kubectl("explain", "clusters.apps.kubeblocks.io.spec"))
                .find();
    }

    /** Creates a Cluster that names the Backup in spec.restore, and waits until KubeBlocks itself calls it restored. */
    private void restoredCluster(String name, String backup, String spec) {
        cluster(
                name,
                "restore: {source: {apiGroup: rekindle.dev, kind: Backup, name: %s, namespace: '%%{namespace}'}}, %s"
                        .formatted(backup, spec));
        space.await(
                Kind.CLUSTER,
                name,
                found -> Json.MAPPER
                        .valueToTree(found)
                        .at("/status/conditions")
                        .valueStream()
                        .anyMatch(condition -> condition.path("type").asString().equals("Restore")
                                && condition.path("status").asString().equals("True")));
        System.out.println("KubeBlocks calls Cluster " + name + " restored through spec.restore.");
    }

    private void restoreThroughTheSpec(String name, String backup) {
        restoredCluster(
                name, backup, "clusterDef: pg, topology: standalone, componentSpecs: [{name: db, %s}]".formatted(PART));
        assertThat(databases.rows(name + "-db-0")).isEqualTo(rows);
        for (String user : List.of("postgres", "reporter")) {
            String password = LostCluster.password(space, "old-db-account-" + user);
            assertThat(LostCluster.password(space, name + "-db-account-" + user))
                    .isEqualTo(password);
            assertLogsIn(name + "-db-0", user, password);
        }
        delete(name);
    }

    private void delete(String cluster) {
        space.delete(Kind.CLUSTER, cluster);
        space.until(
                "Cluster " + cluster + " to go",
                () -> Optional.of(host.kubectl(
                                "get",
                                "clusters.apps.kubeblocks.io,components,pvc,secrets",
                                "-n",
                                space.name(),
                                "-o",
                                "name"))
                        .filter(left -> !Pattern.compile("[/-]" + cluster + "\\b")
                                .matcher(left)
                                .find()));
    }

    private void bringBack() {
        Map<String, String> passwords = Stream.of("postgres", "reporter")
                .collect(toMap(user -> user, user -> LostCluster.password(space, "old-db-account-" + user)));
        delete("old");
        LostCluster.request(space, "back", "old", "backupName: nightly");
        awaitSuccess(space, "back");

        assertThat(databases.rows("old-db-0")).isEqualTo(rows);
        passwords.forEach((user, password) -> {
            assertThat(LostCluster.password(space, "old-db-account-" + user)).isEqualTo(password);
            assertLogsIn("old-db-0", user, password);
        });
        System.out.println("Accounts after the restore: "
                + host.kubectl(
                        "get",
                        "component/old-db",
                        "-n",
                        space.name(),
                        "-o",
                        "jsonpath={.status.conditions[?(@.type=='SystemAccountProvision')]}"));

        Supplier<List<String>> versions = () -> List.of(
                space.get(Kind.CLUSTER, "old").getMetadata().getGeneration().toString(),
                space.get(Kind.CLAIM, "data-old-db-0").getMetadata().getResourceVersion(),
                space.get(Kind.SECRET, "old-db-account-postgres").getMetadata().getResourceVersion(),
                space.get(Kind.OPS_REQUEST, "back").getMetadata().getResourceVersion(),
                Meta.uid(space.get(Kind.POD, "old-db-0")));
        space.await(Kind.OPS_REQUEST, "back", request -> !Records.hasFinalizer(request));
        List<String> settled = versions.get();
        Awaitility.await("neither operator to change what the other made")
                .during(Duration.ofSeconds(12))
                .atMost(Duration.ofSeconds(20))
                .until(versions::get, settled::equals);
        assertThat(space.list(Kind.KUBEBLOCKS_RESTORE)).extracting(Meta::name).containsExactly("theirs");
        delete("old");
    }

    private void loadElsewhere(String prefix, boolean instanceApi) {
        Space elsewhere = Space.create(host.client, prefix);
        String snapshot = Meta.annotation(space.get(Kind.BACKUP, "dump"), Labels.CLUSTER_SNAPSHOT)
                .orElseThrow();
        space.patch(
                Kind.BACKUP,
                "dump",
                "metadata: {annotations: %s}"
                        .formatted(Json.write(Map.of(
                                Labels.ALLOW_RESTORE_TO,
                                elsewhere.name(),
                                Labels.CLUSTER_SNAPSHOT,
                                instanceApi
                                        ? snapshot.replace(
                                                "\"replicas\":1", "\"replicas\":1,\"enableInstanceAPI\":true")
                                        : snapshot))));
        LostCluster.request(elsewhere, "load", "loaded", "backupName: dump, backupNamespace: " + space.name());
        awaitSuccess(elsewhere, "load");

        assertThat(new Databases(elsewhere, databases.image()).rows("loaded-db-0"))
                .isEqualTo(rows);
        RestoreAction action =
                elsewhere.list(Kind.RESTORE).get(0).status().allActions().get(0);
        assertThat(action.env())
                .contains(
                        new EnvReceipt(Variables.TOPOLOGY, "standalone", "verified", null),
                        new EnvReceipt(Variables.SERVICE_VERSION, "15.0.0", "verified", null));
        assertThat(action.checked().stream().anyMatch(link -> link.startsWith("Instance/")))
                .isEqualTo(instanceApi);
        elsewhere.delete(Kind.CLUSTER, "loaded");
    }

    private Map<String, String> rowsOfShards(String cluster) {
        return space.list(Kind.POD).stream()
                .filter(pod -> Meta.hasLabel(pod, Labels.INSTANCE, cluster)
                        && Meta.label(pod, Labels.SHARDING_NAME).isPresent()
                        && Pods.available(pod))
                .collect(toMap(
                        pod -> Meta.label(pod, Labels.COMPONENT_NAME).orElseThrow(),
                        pod -> databases.rows(Meta.name(pod))));
    }

    private void bringShardsBack() {
        cluster("wide", "shardings: [{name: part, shards: 2, template: {name: part, %s}}]".formatted(PART));
        space.list(Kind.POD).stream()
                .filter(pod -> Meta.hasLabel(pod, Labels.INSTANCE, "wide"))
                .map(Meta::name)
                .forEach(pod -> databases.fill(pod, pod));
        Map<String, String> before = rowsOfShards("wide");
        backUp("shards", "wide-part-backup-policy", "addon");
        delete("wide");

        LostCluster.request(space, "shards", "anew", "backupName: shards");
        awaitSuccess(space, "shards");
        assertThat(rowsOfShards("anew")).hasSize(2).isEqualTo(before);
        delete("anew");
        if (hasRestoreField()) {
            restoredCluster(
                    "asked",
                    "shards",
                    "shardings: [{name: part, shards: 2, template: {name: part, %s}}]".formatted(PART));
            assertThat(rowsOfShards("asked").values()).containsExactlyInAnyOrderElementsOf(before.values());
            delete("asked");
        }
    }

    /** A namespace that is new to the repository gets what KubeBlocks stored, from the bucket alone. */
    private void importElsewhere() {
        Space elsewhere = Space.create(host.client, "imported");
        Function<String, String> rekindle = arguments -> {
            StringWriter out = new StringWriter();
            Main.commandLine()
                    .setOut(new PrintWriter(out, true))
                    .setErr(new PrintWriter(out, true))
                    .execute("%s -n %s --kubeconfig %s"
                            .formatted(arguments, elsewhere.name(), host.cluster.kubeconfig())
                            .split(" ", -1));
            return out.toString();
        };

        assertThat(rekindle.apply("import --repo main --from-namespace %s --datasafed-image %s"
                        .formatted(space.name(), datasafed)))
                .contains("4 imported, 0 updated, 0 registered already, 0 skipped");
        assertThat(elsewhere.list(Kind.BACKUP))
                .map(Backup::name)
                .containsExactly("by-rekindle", "dump", "nightly", "shards");
        assertThat(rekindle.apply("backups"))
                .containsPattern("old-db-backup-policy +yes")
                .containsPattern("wide-part-backup-policy +yes");
        LostCluster.request(elsewhere, "back", "again", "backupPolicyName: old-db-backup-policy");
        awaitSuccess(elsewhere, "back");
        assertThat(new Databases(elsewhere, databases.image()).rows("again-db-0"))
                .isEqualTo(rows);
        assertThat(elsewhere.list(Kind.BACKUP))
                .allSatisfy(backup ->
                        assertThat(backup.getMetadata().getFinalizers()).isEmpty());
    }
}
