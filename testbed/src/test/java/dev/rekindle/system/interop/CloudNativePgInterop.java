package dev.rekindle.system.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Crds;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.Host;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Image;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The chart's plugin under the real CloudNativePG, over mutual TLS, with the manual's manifests. */
class CloudNativePgInterop {
    private Host host;
    private Space space;
    private CloudNativePg cnpg;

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
                cnpg = CloudNativePg.install(
                        host, version, Scratch.read(Host.FOLDER.resolve("go-plugin-crd.yaml")), "{enabled: false}");
                space = cnpg.space();
                String ours = host.cluster.load(Image.PLUGIN);
                writeWithTheGoPlugin();
                cnpg.injectFromNowOn(ours);
                cnpg.awaitReady("shop", 1, sidecars -> sidecars.equals(List.of(ours)));
                recover();
                failOverAndRecover();
                expire();
            });
        }
    }

    /** Its sidecar is all of it that touches the repository. */
    private void writeWithTheGoPlugin() {
        cnpg.injectFromNowOn(host.cluster.derive(
                "localhost/go-plugin:real",
                Image.PLUGIN,
                Host.FOLDER,
                "COPY go-plugin /manager\nENTRYPOINT [\"/manager\"]"));
        cnpg.apply(cnpg.shop());
        cnpg.awaitReady("shop", 1, sidecars -> sidecars.get(0).contains("go-plugin"));
        cnpg.sql("shop", "create table sold as select 1 as id");
        cnpg.backUp("shop", "by-go");
        cnpg.insert("shop", 2);
    }

    private void recover() {
        snapshot("shop");
        cnpg.insert("shop", 3);
        String recovery = Rig.example("cnpg-recovery.yaml");
        cnpg.apply(recovery);
        cnpg.apply(
                recovery.replace("instances: 2", "instances: 1")
                        .replace("name: copy", "name: thawed")
                        .replace("size: 1Gi", "size: 1Gi, storageClass: snapshot")
                        .replace(
                                "{source: origin}",
                                "{source: origin, volumeSnapshots: {storage: {apiGroup: '', kind: PersistentVolumeClaim, name: shop-1}}}"));
        cnpg.awaitReady("copy", 2, List::isEmpty);
        assertThat(cnpg.rows("copy"))
                .as("from the Go plugin's backup, and the WAL of both")
                .isEqualTo("123");
        cnpg.awaitReady("thawed", 1, List::isEmpty);
        assertThat(cnpg.rows("thawed"))
                .as("from the snapshot, and the WAL after it")
                .isEqualTo("123");
        space.delete(Kind.POSTGRES_CLUSTER, "thawed");
        checkTheDashboard();
        space.delete(Kind.POSTGRES_CLUSTER, "copy");

        String label = cnpg.backUp("shop", "by-us");
        cnpg.insert("shop", 4);
        String second = cnpg.sql("shop", "select date_trunc('second', now()) + interval '1 second'");
        String time = space.until(
                "the next second",
                () -> Optional.of(cnpg.sql("shop", "select now() where now() > '%s'".formatted(second)))
                        .filter(now -> !now.isEmpty()));
        cnpg.insert("shop", 5);
        String single = recovery.replace("instances: 2", "instances: 1");
        cnpg.apply(single.replace("name: copy", "name: rewound")
                .replace("{source: origin}", "{source: origin, recoveryTarget: {targetTime: '%s'}}".formatted(time)));
        cnpg.apply(single.replace("name: copy", "name: follower")
                .replace("  bootstrap:", "  replica: {enabled: true, source: origin}\n  bootstrap:"));
        cnpg.awaitReady("rewound", 1, List::isEmpty);
        assertThat(cnpg.rows("rewound")).isEqualTo("1234");
        assertThat(space.list(Kind.EVENT))
                .anyMatch(event -> event.getInvolvedObject().getName().equals("rewound")
                        && event.getMessage().contains("Restoring backup " + label));

        cnpg.awaitReady("follower", 1, sidecars -> sidecars.size() == 1);
        cnpg.insert("shop", 6);
        space.until(
                "the replica cluster to follow",
                () -> Optional.of(cnpg.rows("follower")).filter("123456"::equals));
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
        cnpg.sql(cluster, "checkpoint");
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
        assertThat(cnpg.statusOf("shop")).isEmpty();
        host.apply(Crds.plugin().get(0), "--force-conflicts");
    }

    /** Retention removes the data of both plugins' backups, and their Backup objects go with it. */
    private void expire() {
        space.apply(cnpg.shop().split("---")[0].replace("full: 7", "full: 1"));
        // The sidecar keeps an Archive's settings for ten seconds, so the first of these may expire nothing.
        AtomicInteger taken = new AtomicInteger();
        space.until("the older Backups to go", () -> {
            cnpg.backUp("shop", "last-" + taken.incrementAndGet());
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
        cnpg.apply(recovery.replace("name: copy", "name: heir").replace("  bootstrap:", archiving));
        cnpg.awaitReady("heir", 2, sidecars -> sidecars.size() == 2);
        backUpByDefaultSchedule("heir");
        cnpg.insert("heir", 7);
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
        cnpg.awaitReady("heir", 2, sidecars -> sidecars.size() == 2);
        cnpg.insert("heir", 8);
        space.until(
                "the former primary to rejoin",
                () -> Optional.of(
                                cnpg.sql("heir", "select count(*) from pg_stat_replication where state = 'streaming'"))
                        .filter("1"::equals));
        StanzaStatus status = space.until(
                "the new primary's report",
                () -> cnpg.statusOf("heir")
                        .filter(found -> found.recoveryWindow() != null
                                && found.recoveryWindow().end().isAfter(beforeFailover)));
        assertThat(status.recoveryWindow().start())
                .as("the window reaches across the failover")
                .isBefore(beforeFailover.plusSeconds(1));

        cnpg.apply(recovery.replace("instances: 2", "instances: 1")
                .replace("name: copy", "name: later")
                .replace("stanza: shop", "stanza: heir"));
        cnpg.awaitReady("later", 1, List::isEmpty);
        assertThat(cnpg.rows("later")).isEqualTo("12345678");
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
}
