package dev.rekindle.dp.plan;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Meta;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Tells the request for a new Cluster what a Backup holds. */
public final class ClusterBackups {
    private ClusterBackups() {}

    public static Verdict<ClusterBackup> describe(Backup backup, Optional<Instant> time, Library library) {
        return library.source(backup)
                .then(head -> BackupChain.of(head, time, library))
                .check(ClusterBackups::namesNoVolume)
                .map(chain -> {
                    // A log is annotated once, when archiving begins. Its base is nearer to the moment that is
                    // restored.
                    Backup described = chain.head().type() != BackupType.Continuous
                            ? backup
                            : chain.members().stream()
                                    .map(Source::backup)
                                    .filter(member -> !member.name().equals(backup.name())
                                            && Meta.annotation(member, Labels.CLUSTER_SNAPSHOT)
                                                    .isPresent())
                                    .reduce((older, newer) -> newer)
                                    .orElse(backup);
                    List<Source> run =
                            chain.links().stream().map(BackupChain.Link::source).toList();
                    return new ClusterBackup(
                            Meta.uid(backup),
                            Meta.annotation(described, Labels.CLUSTER_SNAPSHOT).orElse(""),
                            Meta.annotation(described, Labels.ENCRYPTED_ACCOUNTS)
                                    .orElse(""),
                            Meta.label(backup, Labels.SHARDING_NAME)
                                    .or(() -> Meta.label(backup, Labels.COMPONENT_NAME))
                                    .orElse(""),
                            backup.status().allTargets().stream()
                                    .map(ClusterBackups::target)
                                    .toList(),
                            run.stream()
                                    .filter(source -> source.prepareData().isPresent()
                                            || source.method().takesSnapshots())
                                    .flatMap(source -> source.method().volumeNames().stream())
                                    .distinct()
                                    .toList(),
                            run.stream().anyMatch(source -> !source.postReady().isEmpty()),
                            chain.head().method().volumeMounts());
                });
    }

    private static Optional<Problem> namesNoVolume(BackupChain chain) {
        return chain.links().stream()
                .map(BackupChain.Link::source)
                .filter(source ->
                        (source.prepareData().isPresent() || source.method().takesSnapshots())
                                && source.method().volumeNames().isEmpty())
                .findFirst()
                .map(source -> Reason.NothingToRestore.because(
                        "Backup %s fills volumes, but its status.backupMethod has no targetVolumes to say which. Add them."
                                .formatted(source.name())));
    }

    private static ClusterBackup.Target target(BackupTarget target) {
        return new ClusterBackup.Target(
                target.nameOrEmpty(),
                target.podSelector() == null
                        ? ""
                        : target.podSelector().matchLabels().getOrDefault(Labels.COMPONENT_NAME, ""),
                target.holdsCopyPerPod());
    }
}
