package dev.rekindle.system.rig;

import dev.rekindle.api.Crds;
import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.kube.Kind;
import dev.rekindle.testbed.Definitions;
import dev.rekindle.testbed.KubeBlocksStandIn;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.TestCluster;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The one cluster of a test JVM. If it cannot start, every test that needs it fails. */
public final class SharedCluster implements AutoCloseable {
    public static final String OPERATORS = "operators";

    public final TestCluster cluster;
    public final KubernetesClient client;

    /** Only a test that throws its cluster away starts one itself. */
    public SharedCluster(TestCluster.Form form) {
        cluster = TestCluster.start(form);
        client = Space.connect(config());
        Definitions.installMissing(
                client, Stream.concat(Crds.own().stream(), peerDefinitions()).toList());
        Definitions.installMissing(
                client,
                List.of(
                        Definitions.standIn(Kind.SNAPSHOT_CONTENT),
                        Definitions.standIn(Kind.SHARDING_DEFINITION),
                        Definitions.standIn(Kind.POSTGRES_CLUSTER),
                        Definitions.standIn(Kind.POSTGRES_BACKUP),
                        Definitions.standIn(Kind.POSTGRES_SCHEDULE),
                        Crds.plugin().get(0)));
        installFaults();
        grantTheChartsRights();
    }

    /** On the node, the test first waits for a turn, which it keeps until it ends. */
    public static SharedCluster of(ExtensionContext context, TestCluster.Form form) {
        if (form == TestCluster.Form.NODE) {
            context.getStore(ExtensionContext.Namespace.GLOBAL)
                    .getOrComputeIfAbsent(NodeTurn.class, type -> new NodeTurn(), NodeTurn.class);
        }
        return context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .getOrComputeIfAbsent(form, SharedCluster::new, SharedCluster.class);
    }

    /** The real CRDs, if the run is against a version of KubeBlocks; else our own and stand-ins. */
    private static Stream<String> peerDefinitions() {
        String version = System.getProperty("rekindle.kubeblocks");
        if (version == null) {
            return Stream.concat(
                    Crds.standalone().stream(),
                    Stream.concat(
                                    KubeBlocksStandIn.KINDS.stream(),
                                    Stream.of(Kind.REFERENCE_GRANT, Kind.SNAPSHOT, Kind.KUBEBLOCKS_RESTORE))
                            .map(Definitions::standIn));
        }
        return Stream.of("kubeblocks-" + version, "gateway-api", "snapshots")
                .flatMap(folder -> Stream.of(Path.of(System.getProperty("rekindle.peerCrds"), folder)
                        .toFile()
                        .listFiles()))
                .map(file -> Rig.read(file.toPath()));
    }

    /** To the group that the tests' operators are in, so that a verb that the chart lacks fails a test. */
    private void grantTheChartsRights() {
        Space anywhere = new Space(client, "default");
        new Helm(cluster, "tests")
                        .render(
                                "{crds: {install: false}, operator: {image: none, standalone: true, volumeHandover: true}, dashboard: {expose: true}, jobs: {serviceAccountAnnotations: {a: b}}}")
                        .stream()
                        .filter(object -> object.getKind().startsWith("ClusterRole"))
                        .forEach(object -> {
                            object.getAdditionalProperties()
                                    .computeIfPresent(
                                            "subjects",
                                            (field, account) -> List.of(Map.of("kind", "Group", "name", OPERATORS)));
                            anywhere.apply(object);
                        });
    }

    private void installFaults() {
        Space space = Space.create(client, "faults");
        space.apply(Resources.text(SharedCluster.class, "faults.yaml"));
        try (KubernetesClient denied = Space.connect(as("cannot-write", "system:masters"))) {
            space.until("the policy to be in force", () -> {
                try {
                    new Space(denied, space.name())
                            .apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: probe}, data: {n: '%d'}}"
                                    .formatted(System.nanoTime()));
                    return Optional.empty();
                } catch (KubernetesClientException e) {
                    return Optional.of(e).filter(denial -> denial.getMessage().contains("denied by the test"));
                }
            });
        }
    }

    public Config config() {
        return Kubeconfigs.from(cluster.kubeconfig());
    }

    public Config as(String user, String group) {
        return new ConfigBuilder(config())
                .withImpersonateUsername(user)
                .withImpersonateGroups(group)
                .build();
    }

    @Override
    public void close() {
        client.close();
        cluster.close();
    }
}
