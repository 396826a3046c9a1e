package dev.rekindle.system.interop;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.cnpg.plan.Injection;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.Helm;
import dev.rekindle.system.rig.Host;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.Image;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.awaitility.Awaitility;

/** The real CloudNativePG with the chart's plugin, and a namespace with an object store for their Clusters. */
record CloudNativePg(Host host, Space space, ObjectStore store, String postgresImage) {
    private static final String SYSTEM = "cnpg-system";
    private static final String PLUGIN = "rekindle-pgbackrest";

    /** Installs that version of CloudNativePG and the chart, whose values for the operator are given. */
    static CloudNativePg install(Host host, Path version, String archiveCrd, String operator) {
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
        String postgres = host.cluster.load(Image.POSTGRES_18);
        Space space = Space.create(host.client, "cnpg");
        // In place of fsGroup, which does nothing for the node's folders.
        space.apply("""
                {apiVersion: v1, kind: Pod, metadata: {name: opener}, spec: {volumes: [{name: all, hostPath: {path: /tmp/hostpath_pv, type: DirectoryOrCreate}}],
                  containers: [{name: shell, image: '%s', command: [sh, -c, 'while sleep 0.3; do chmod -f 777 /all/*; done'],
                    volumeMounts: [{name: all, mountPath: /all}]}]}}""".formatted(host.cluster.load(Image.SHELL)));
        return new CloudNativePg(host, space, ObjectStore.start(space, "s3", host.cluster.load(Image.MINIO)), postgres);
    }

    void injectFromNowOn(String image) {
        host.kubectl("set", "env", "-n", SYSTEM, "deployment/" + PLUGIN, "SIDECAR_IMAGE=" + image);
        host.awaitRollout(SYSTEM, PLUGIN);
        space.list(Kind.POSTGRES_CLUSTER)
                .forEach(cluster -> space.patch(
                        Kind.POSTGRES_CLUSTER, Meta.name(cluster), "metadata: {annotations: {look: again}}"));
    }

    void apply(String manifest) {
        String fitted = manifest.replace(
                "  storage:",
                "  imageName: %s\n  postgresUID: 999\n  postgresGID: 999\n  smartShutdownTimeout: 5\n  storage:"
                        .formatted(postgresImage));
        // The host's webhook answers a moment after its Pod is Ready.
        Awaitility.await().atMost(Duration.ofMinutes(1)).ignoreExceptions().untilAsserted(() -> space.apply(fitted));
    }

    /** The manual's Archive and Cluster shop, with the address of this store. */
    String shop() {
        return Rig.example("cnpg.yaml").replace("s3.example.com", store.host());
    }

    Optional<StanzaStatus> statusOf(String stanza) {
        return Optional.ofNullable(space.get(Kind.ARCHIVE, "store").getStatus())
                .map(status -> status.stanzas().get(stanza));
    }

    void awaitReady(String cluster, int instances, Predicate<List<String>> sidecarImages) {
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

    String backUp(String cluster, String name) {
        space.apply(Rig.example("cnpg-backup.yaml")
                .replace("name: first", "name: " + name)
                .replace("name: shop", "name: " + cluster));
        return space.await(Kind.POSTGRES_BACKUP, name, found -> "completed".equals(found.get("status", "phase")))
                .get("status", "backupId");
    }

    /** Returns once the row is in the archive. */
    void insert(String cluster, int row) {
        sql(cluster, "insert into sold values (" + row + ")");
        String segment = sql(cluster, "select pg_walfile_name(pg_switch_wal())");
        space.until(
                segment + " to be archived",
                () -> Optional.of(sql(
                                cluster, "select last_archived_wal >= '%s' from pg_stat_archiver".formatted(segment)))
                        .filter("t"::equals));
    }

    String rows(String cluster) {
        return sql(cluster, "select string_agg(id::text, '' order by id) from sold");
    }

    String sql(String cluster, String statement) {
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
