package dev.rekindle.system.install;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.Helm;
import dev.rekindle.system.rig.ImagesFirst;
import dev.rekindle.system.rig.Needs;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.demo.Scenes;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** The chart and the operator's image on a real node. No operator runs in this process. */
@Needs(Needs.Need.SHIPPED_IMAGES)
class ChartNodeIT {
    @RegisterExtension
    static final ImagesFirst IMAGES = new ImagesFirst(List.of(Image.PLUGIN, Image.OPERATOR));

    @RegisterExtension
    final NodeRig rig = new NodeRig();

    private String leader() {
        return rig.other.until(
                "a leader",
                () -> rig.other.list(Kind.LEASE).stream()
                        .filter(lease -> lease.getSpec() != null)
                        .map(lease -> requireNonNullElse(lease.getSpec().getHolderIdentity(), "")
                                .split("_")[0])
                        .filter(pod -> !pod.isEmpty())
                        .findAny());
    }

    @Test
    @ResourceLock(NodeRig.STANDALONE)
    void underItsOwnRightsItBacksUpScalesOutAndLoadsWhileTheLeaderIsDeleted() {
        rig.stop();
        rig.shared
                .client
                .namespaces()
                .withName(rig.other.name())
                .edit(namespace -> namespace
                        .edit()
                        .editMetadata()
                        .addToLabels("pod-security.kubernetes.io/enforce", "restricted")
                        .endMetadata()
                        .build());
        Helm helm = new Helm(rig.shared.cluster, rig.other.name());
        helm.install(
                "{operator: {image: %s, standalone: true, namespaces: [%s]}, jobs: {datasafedImage: %s, podTemplate: {metadata: {labels: {team: storage}}}}, plugin: {enabled: true, image: %s, replicas: 1, namespace: %s}}"
                        .formatted(
                                rig.image(Image.OPERATOR),
                                rig.space.name(),
                                rig.image(Image.DATASAFED_STAND_IN),
                                rig.image(Image.PLUGIN),
                                rig.other.name()));
        try {
            String first = leader();
            List<CompletableFuture<?>> deletion = new ArrayList<>();
            rig.databases().prepare();
            new Scenes(rig.databases(), line -> {
                        if (line.startsWith("Scaling")) {
                            deletion.add(CompletableFuture.runAsync(() -> {
                                rig.space.until(
                                        "the scale-out's Restore",
                                        () -> rig.space.list(Kind.RESTORE).stream()
                                                .findAny());
                                rig.other.delete(Kind.POD, first);
                                Job job = rig.space.until(
                                        "a Job",
                                        () -> rig.space.list(Kind.JOB).stream().findAny());
                                assertThat(job.getSpec()
                                                .getTemplate()
                                                .getMetadata()
                                                .getLabels())
                                        .containsEntry("team", "storage");
                            }));
                        }
                    })
                    .restoreShards();

            deletion.get(0).join();
            assertThat(leader()).isNotEqualTo(first);
            assertThat(rig.other
                            .client()
                            .pods()
                            .inNamespace(rig.other.name())
                            .withName(leader())
                            .getLog())
                    .contains("ReplicasRaised")
                    .doesNotContain("answered 403", "WARNING");
        } finally {
            helm.uninstall();
        }
        assertThat(rig.space.list(Kind.BACKUP)).hasSize(2).noneMatch(Meta::terminating);
        assertThat(rig.claims()).contains("pvc-" + rig.space.name(), "data-shard-b-1");
    }
}
