package dev.rekindle.dp.plan;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.plan.internal.BackupChain;
import dev.rekindle.kube.model.Meta;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Describes what a Backup holds, for an OpsRequest that restores a whole Cluster from it. */
public final class ClusterBackups {
    private ClusterBackups() {}

    public static Verdict<ClusterBackup> describe(Backup backup, Optional<Instant> time, Library library) {
        return library.source(backup)
                .then(head -> BackupChain.of(head, time, library))
                .check(ClusterBackups::checkVolumesAreNamed)
                .map(chain -> describeChain(backup, chain));
    }

    private static ClusterBackup describeChain(Backup backup, BackupChain chain) {
        Backup annotated = backupWithClusterSnapshot(backup, chain);
        String shardingOrComponent = Meta.label(backup, Labels.SHARDING_NAME)
                .or(() -> Meta.label(backup, Labels.COMPONENT_NAME))
                .orElse("");
        List<String> volumes = restoredSources(chain)
                .filter(Source::fillsVolumes)
                .flatMap(source -> source.method().volumeNames().stream())
                .distinct()
                .toList();
        boolean hasPostReady =
                restoredSources(chain).anyMatch(source -> !source.postReady().isEmpty());
        return new ClusterBackup(
                Meta.uid(backup),
                Meta.annotation(annotated, Labels.CLUSTER_SNAPSHOT).orElse(""),
                Meta.annotation(annotated, Labels.ENCRYPTED_ACCOUNTS).orElse(""),
                shardingOrComponent,
                backup.status().allTargets().stream()
                        .map(ClusterBackups::describeTarget)
                        .toList(),
                volumes,
                hasPostReady,
                chain.head().method().volumeMounts());
    }

    /**
     * Chooses the Backup whose annotations describe the Cluster. A Continuous Backup is annotated only once, when
     * archiving begins, so the annotations of its base Backup are nearer to the time that is restored.
     */
    private static Backup backupWithClusterSnapshot(Backup backup, BackupChain chain) {
        if (chain.head().type() != BackupType.Continuous) {
            return backup;
        }
        return chain.members().stream()
                .map(Source::backup)
                .filter(member -> !member.name().equals(backup.name()))
                .filter(member ->
                        Meta.annotation(member, Labels.CLUSTER_SNAPSHOT).isPresent())
                .reduce((older, newer) -> newer)
                .orElse(backup);
    }

    private static Stream<Source> restoredSources(BackupChain chain) {
        return chain.links().stream().map(BackupChain.Link::source);
    }

    private static Optional<Problem> checkVolumesAreNamed(BackupChain chain) {
        return restoredSources(chain)
                .filter(source ->
                        source.fillsVolumes() && source.method().volumeNames().isEmpty())
                .findFirst()
                .map(source -> Reason.NothingToRestore.because(
                        "Backup %s fills volumes, but its status.backupMethod has no targetVolumes to say which. Add them."
                                .formatted(source.name())));
    }

    private static ClusterBackup.Target describeTarget(BackupTarget target) {
        String component = target.podSelector() == null
                ? ""
                : target.podSelector().matchLabels().getOrDefault(Labels.COMPONENT_NAME, "");
        return new ClusterBackup.Target(target.nameOrEmpty(), component, target.holdsCopyPerPod());
    }
}
