package dev.rekindle.system.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Crds;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.cnpg.plan.Injection;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.Drills;
import dev.rekindle.system.rig.Helm;
import dev.rekindle.system.rig.Host;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Image;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Pod;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The chart's plugin under the real CloudNativePG, over mutual TLS, with the manual's manifests. */
class CloudNativePgInterop {
    private static final String SYSTEM = "cnpg-system";
    private static final String PLUGIN = "rekindle-pgbackrest";

    private Host host;
    private Space space;
    private ObjectStore store;
    private String postgres;

    static Stream<Path> versions() {
        return Host.versions("cloudnativepg");
    }

    @ParameterizedTest
    @MethodSource("versions")
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void archivesBacksUpAndRecovers(Path version) {
        // OpenShift has this admission plugin.
        try (Host started = new Host("OwnerReferencesPermissionEnforcement")) {
            host = started;
            host.run(() -> {
                // Those who switch keep the Go plugin's CRD.
                String ours =
                        install(version, Scratch.read(Host.FOLDER.resolve("go-plugin-crd.yaml")), "{enabled: false}");
                writeWithTheGoPlugin();
                injectFromNowOn(ours);
                awaitReady("shop", 1, sidecars -> sidecars.equals(List.of(ours)));
                recover();
                failOverAndRecover();
                expire();
            });
        }
    }

    /** The chart installs the operator, with its default rights. */
    @ParameterizedTest
    @MethodSource("versions")
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void aClusterIsDrilledByName(Path version) {
        try (Host started = new Host("OwnerReferencesPermissionEnforcement")) {
            host = started;
            host.run(() -> {
                install(
                        version,
                        Crds.plugin().get(0),
                        "{image: %s, replicas: 1}".formatted(host.cluster.load(Image.OPERATOR)));
                store = ObjectStore.start(space, "s3", host.cluster.load(Image.MINIO));
                apply(Rig.example("cnpg.yaml").replace("s3.example.com", store.host()));
                awaitReady("shop", 1, sidecars -> sidecars.size() == 1);
                sql("shop", "create table sold as select 1 as id");
                backUp("shop", "base");
                insert("shop", 2);
                space.until("a window", () -> statusOf("shop").map(StanzaStatus::recoveryWindow));
                drill();
                drillWithoutTheBackupsFiles();
            });
        }
    }

    private void drill() {
        Drills drills = new Drills(space);
        space.apply(Rig.example("cnpg-drill.yaml").replace("> 0", "= 2"));
        drills.result("shop", 1, Reason.Passed, "The query returned true", "pg_amcheck has found no damage");
        // PostgreSQL reaches a drawn second only if a later commit is archived.
        insert("shop", 3);
        drills.once(
                "wrong",
                "cluster: {name: shop}, point: Random, check: {query: select false}",
                Reason.CheckFailed,
                "The query returned false in database app");
        assertThat(drills.afterCleanUp()).isEmpty();
        assertThat(space.list(Kind.CLAIM)).map(Meta::name).noneMatch(name -> name.startsWith("drill-"));
        assertThat(space.get(Kind.ARCHIVE, "store").getStatus().stanzas()).containsOnlyKeys("shop");
    }

    private void drillWithoutTheBackupsFiles() {
        Drills drills = new Drills(space);
        store.shell("rm -r postgres/backup/shop/*F");
        drills.apply("lost", "cluster: {name: shop}");
        drills.await("lost", Reason.RestoreRunning, "its files were deleted", "See why with: kubectl logs");

        // The retries would take ten minutes. A version that recovers in the Pod has no Job to cut short.
        space.list(Kind.JOB).stream()
                .map(Meta::name)
                .filter(job -> job.startsWith("drill-lost-"))
                .forEach(job -> {
                    space.patch(Kind.JOB, job, "spec: {backoffLimit: 0}");
                    System.out.println(drills.result("lost", 1, Reason.RestoreFailed, "Pod " + job)
                            .message());
                });
    }

    private String install(Path version, String archiveCrd, String operator) {
        String manifest = Scratch.read(version.resolve("manifest.yaml"));
        String image = host.cluster.derive(
                "localhost/cloudnative-pg:real",
                Image.SHELL,
                version,
                "COPY manager /operator/manager_amd64\nRUN ln -s operator/manager_amd64 /manager\nUSER 65532");
        host.apply(manifest.replace(Host.imageIn(manifest, "(?:cloudnative-pg|controller):"), image)
                .replace("imagePullPolicy: Always", "imagePullPolicy: IfNotPresent"));
        host.apply(archiveCrd);
        String ours = host.cluster.load(Image.PLUGIN);
        new Helm(host.cluster, SYSTEM)
                .install("{operator: %s, plugin: {enabled: true, image: %s}}".formatted(operator, ours));
        host.awaitRollout(SYSTEM, "cnpg-controller-manager");
        postgres = host.cluster.load(Image.POSTGRES_18);
        space = Space.create(host.client, "cnpg");
        // In place of fsGroup, which does nothing for the node's folders.
        space.apply("""
                {apiVersion: v1, kind: Pod, metadata: {name: opener}, spec: {volumes: [{name: all, hostPath: {path: /tmp/hostpath_pv, type: DirectoryOrCreate}}],
                  containers: [{name: shell, image: '%s', command: [sh, -c, 'while sleep 0.3; do chmod -f 777 /all/*; done'],
                    volumeMounts: [{name: all, mountPath: /all}]}]}}""".formatted(host.cluster.load(Image.SHELL)));
        return ours;
    }

    private void injectFromNowOn(String image) {
        host.kubectl("set", "env", "-n", SYSTEM, "deployment/" + PLUGIN, "SIDECAR_IMAGE=" + image);
        host.awaitRollout(SYSTEM, PLUGIN);
        space.list(Kind.POSTGRES_CLUSTER)
                .forEach(cluster -> space.patch(
                        Kind.POSTGRES_CLUSTER, Meta.name(cluster), "metadata: {annotations: {look: again}}"));
    }

    private void apply(String manifest) {
        String fitted = manifest.replace(
                "  storage:",
                "  imageName: %s\n  postgresUID: 999\n  postgresGID: 999\n  smartShutdownTimeout: 5\n  storage:"
                        .formatted(postgres));
        // The host's webhook answers a moment after its Pod is Ready.
        Awaitility.await().atMost(Duration.ofMinutes(1)).ignoreExceptions().untilAsserted(() -> space.apply(fitted));
    }

    /** Its sidecar is all of it that touches the repository. */
    private void writeWithTheGoPlugin() {
        store = ObjectStore.start(space, "s3", host.cluster.load(Image.MINIO));
        injectFromNowOn(host.cluster.derive(
                "localhost/go-plugin:real",
                Image.PLUGIN,
                Host.FOLDER,
                "COPY go-plugin /manager\nENTRYPOINT [\"/manager\"]"));
        apply(Rig.example("cnpg.yaml").replace("s3.example.com", store.host()));
        awaitReady("shop", 1, sidecars -> sidecars.get(0).contains("go-plugin"));
        sql("shop", "create table sold as select 1 as id");
        backUp("shop", "by-go");
        insert("shop", 2);
    }

    private void recover() {
        snapshot("shop");
        insert("shop", 3);
        String recovery = Rig.example("cnpg-recovery.yaml");
        apply(recovery);
        apply(
                recovery.replace("instances: 2", "instances: 1")
                        .replace("name: copy", "name: thawed")
                        .replace("size: 1Gi", "size: 1Gi, storageClass: snapshot")
                        .replace(
                                "{source: origin}",
                                "{source: origin, volumeSnapshots: {storage: {apiGroup: '', kind: PersistentVolumeClaim, name: shop-1}}}"));
        awaitReady("copy", 2, List::isEmpty);
        assertThat(rows("copy"))
                .as("from the Go plugin's backup, and the WAL of both")
                .isEqualTo("123");
        awaitReady("thawed", 1, List::isEmpty);
        assertThat(rows("thawed")).as("from the snapshot, and the WAL after it").isEqualTo("123");
        space.delete(Kind.POSTGRES_CLUSTER, "thawed");
        checkTheDashboard();
        space.delete(Kind.POSTGRES_CLUSTER, "copy");

        String label = backUp("shop", "by-us");
        insert("shop", 4);
        String second = sql("shop", "select date_trunc('second', now()) + interval '1 second'");
        String time = space.until(
                "the next second",
                () -> Optional.of(sql("shop", "select now() where now() > '%s'".formatted(second)))
                        .filter(now -> !now.isEmpty()));
        insert("shop", 5);
        String single = recovery.replace("instances: 2", "instances: 1");
        apply(single.replace("name: copy", "name: rewound")
                .replace("{source: origin}", "{source: origin, recoveryTarget: {targetTime: '%s'}}".formatted(time)));
        apply(single.replace("name: copy", "name: follower")
                .replace("  bootstrap:", "  replica: {enabled: true, source: origin}\n  bootstrap:"));
        awaitReady("rewound", 1, List::isEmpty);
        assertThat(rows("rewound")).isEqualTo("1234");
        assertThat(space.list(Kind.EVENT))
                .anyMatch(event -> event.getInvolvedObject().getName().equals("rewound")
                        && event.getMessage().contains("Restoring backup " + label));

        awaitReady("follower", 1, sidecars -> sidecars.size() == 1);
        insert("shop", 6);
        space.until(
                "the replica cluster to follow",
                () -> Optional.of(rows("follower")).filter("123456"::equals));
        assertThat(host.kubectl(
                        "get", "--raw", "/api/v1/namespaces/%s/pods/shop-1:9187/proxy/metrics".formatted(space.name())))
                .contains("rekindle_pgbackrest_last_backup_timestamp_seconds");
    }

    /** A copy of the idle instance's folder, in a volume of the class "snapshot", stands in for a CSI driver. */
    private void snapshot(String cluster) {
        String volume = space.get(Kind.CLAIM, cluster + "-1").getSpec().getVolumeName();
        Path folder = Path.of(host.client
                .persistentVolumes()
                .withName(volume)
                .get()
                .getSpec()
                .getHostPath()
                .getPath());
        sql(cluster, "checkpoint");
        space.exec("opener", "cp", "-a", "/all/" + folder.getFileName(), "/all/snapshot");
        host.apply("""
                apiVersion: v1
                kind: PersistentVolume
                metadata: {name: snapshot}
                spec: {storageClassName: snapshot, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /tmp/hostpath_pv/snapshot}}
                """);
    }

    /** The Go plugin's CRD drops the Archive's status. It is replaced with Rekindle's afterwards, as the manual says. */
    private void checkTheDashboard() {
        host.apply(String.join("---\n", Crds.own()));
        try (Operator operator = Operator.start(
                Kubeconfigs.from(host.cluster.kubeconfig()),
                Settings.local(false, Set.of(), new JobImages("", ""), false))) {
            assertThat(Rig.http(operator.httpPort(), "/api/v1/restores").body())
                    .contains("\"name\":\"copy\",\"phase\":\"Completed\"", "\"stanza\":\"shop\"");
            String byGo = space.get(Kind.POSTGRES_BACKUP, "by-go").get("status", "backupId");
            assertThat(Rig.http(operator.httpPort(), "/api/v1/stanzas").body())
                    .contains("\"state\":\"Recoverable\"", byGo);
        }
        assertThat(statusOf("shop")).isEmpty();
        host.apply(Crds.plugin().get(0), "--force-conflicts");
    }

    private Optional<StanzaStatus> statusOf(String stanza) {
        return Optional.ofNullable(space.get(Kind.ARCHIVE, "store").getStatus())
                .map(status -> status.stanzas().get(stanza));
    }

    /** Retention removes the data of both plugins' backups, and their Backup objects go with it. */
    private void expire() {
        space.apply(Rig.example("cnpg.yaml")
                .split("---")[0]
                .replace("s3.example.com", store.host())
                .replace("full: 7", "full: 1"));
        // The sidecar keeps an Archive's settings for ten seconds, so the first of these may expire nothing.
        AtomicInteger taken = new AtomicInteger();
        space.until("the older Backups to go", () -> {
            backUp("shop", "last-" + taken.incrementAndGet());
            return Optional.of(space.list(Kind.POSTGRES_BACKUP))
                    .filter(all ->
                            all.stream().noneMatch(backup -> Meta.name(backup).startsWith("by-")));
        });
        assertThat(space.list(Kind.POSTGRES_BACKUP))
                .map(Meta::name)
                .contains("last-" + taken.get())
                .anyMatch(name -> name.startsWith("yearly-"));
    }

    /**
     * A recovered Cluster archives into a stanza of its own and fails over. A recovery from that stanza must then
     * follow a new timeline.
     */
    private void failOverAndRecover() {
        Stream.of("rewound", "follower").forEach(done -> space.delete(Kind.POSTGRES_CLUSTER, done));
        String recovery = Rig.example("cnpg-recovery.yaml");
        String archiving =
                "  plugins: [{name: %s, isWALArchiver: true, parameters: {pgbackrestObjectName: store}}]\n  bootstrap:"
                        .formatted(PostgresCluster.PLUGIN);
        // A Role without an owner, as in a namespace that was restored from a backup, cannot be adopted here.
        space.apply("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: heir-pgbackrest}}");
        apply(recovery.replace("name: copy", "name: heir").replace("  bootstrap:", archiving));
        awaitReady("heir", 2, sidecars -> sidecars.size() == 2);
        backUpByDefaultSchedule("heir");
        insert("heir", 7);
        Instant beforeFailover = Instant.now();

        space.client()
                .pods()
                .inNamespace(space.name())
                .withName("heir-1")
                .withGracePeriod(1)
                .delete();
        space.await(
                Kind.POSTGRES_CLUSTER,
                "heir",
                found -> PostgresCluster.of(found).currentPrimary().equals("heir-2"));
        awaitReady("heir", 2, sidecars -> sidecars.size() == 2);
        insert("heir", 8);
        space.until(
                "the former primary to rejoin",
                () -> Optional.of(sql("heir", "select count(*) from pg_stat_replication where state = 'streaming'"))
                        .filter("1"::equals));
        StanzaStatus status = space.until(
                "the new primary's report",
                () -> statusOf("heir")
                        .filter(found -> found.recoveryWindow() != null
                                && found.recoveryWindow().end().isAfter(beforeFailover)));
        assertThat(status.recoveryWindow().start())
                .as("the window reaches across the failover")
                .isBefore(beforeFailover.plusSeconds(1));

        apply(recovery.replace("instances: 2", "instances: 1")
                .replace("name: copy", "name: later")
                .replace("stanza: shop", "stanza: heir"));
        awaitReady("later", 1, List::isEmpty);
        assertThat(rows("later")).isEqualTo("12345678");
    }

    private void awaitReady(String cluster, int instances, Predicate<List<String>> sidecarImages) {
        space.await(Kind.POSTGRES_CLUSTER, cluster, found -> {
            List<Pod> pods = space.list(Kind.POD).stream()
                    .filter(pod -> Meta.hasLabel(pod, "cnpg.io/cluster", cluster)
                            && Meta.hasLabel(pod, "cnpg.io/podRole", "instance"))
                    .toList();
            return "Cluster in healthy state".equals(found.get("status", "phase"))
                    && pods.size() == instances
                    && pods.stream().allMatch(Pods::available)
                    && sidecarImages.test(pods.stream()
                            .flatMap(pod -> pod.getSpec().getInitContainers().stream())
                            .filter(container -> container.getName().equals(Injection.SIDECAR))
                            .map(Container::getImage)
                            .toList());
        });
    }

    private String backUp(String cluster, String name) {
        space.apply(Rig.example("cnpg-backup.yaml")
                .replace("name: first", "name: " + name)
                .replace("name: shop", "name: " + cluster));
        return space.await(Kind.POSTGRES_BACKUP, name, found -> "completed".equals(found.get("status", "phase")))
                .get("status", "backupId");
    }

    /** The schedule names no target, so the host gives the Backup to the standby. */
    private void backUpByDefaultSchedule(String cluster) {
        space.apply("""
                {apiVersion: postgresql.cnpg.io/v1, kind: ScheduledBackup, metadata: {name: yearly}, spec: {cluster: {name: %s},
                  schedule: '0 0 0 1 1 *', immediate: true, method: plugin, pluginConfiguration: {name: %s}}}""".formatted(cluster, PostgresCluster.PLUGIN));
        GenericKubernetesResource ended = space.until(
                "the scheduled Backup to end",
                () -> space.list(Kind.POSTGRES_BACKUP).stream()
                        .filter(backup -> Meta.name(backup).startsWith("yearly-"))
                        .filter(backup -> Set.of("completed", "failed")
                                .contains(String.valueOf(backup.<Object>get("status", "phase"))))
                        .findFirst());
        assertThat(ended.<String>get("status", "phase"))
                .as("%s", ended.<Object>get("status"))
                .isEqualTo("completed");
        assertThat(ended.<String>get("status", "instanceID", "podName")).isEqualTo(cluster + "-2");
    }

    /** Returns once the row is in the archive. */
    private void insert(String cluster, int row) {
        sql(cluster, "insert into sold values (" + row + ")");
        String segment = sql(cluster, "select pg_walfile_name(pg_switch_wal())");
        space.until(
                segment + " to be archived",
                () -> Optional.of(sql(
                                cluster, "select last_archived_wal >= '%s' from pg_stat_archiver".formatted(segment)))
                        .filter("t"::equals));
    }

    private String rows(String cluster) {
        return sql(cluster, "select string_agg(id::text, '' order by id) from sold");
    }

    private String sql(String cluster, String statement) {
        return space.exec(
                PostgresCluster.of(space.get(Kind.POSTGRES_CLUSTER, cluster)).currentPrimary(),
                "psql",
                "-XAtq",
                "-U",
                "postgres",
                "-c",
                statement);
    }
}
