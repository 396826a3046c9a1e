package dev.rekindle.dp.plan;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.ClusterBackup;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupTarget;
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
                .then(head -> Chain.of(head, time, library))
                .map(chain -> {
                    List<Source> run =
                            chain.links().stream().map(Chain.Link::source).toList();
                    return new ClusterBackup(
                            Meta.uid(backup),
                            Meta.annotation(backup, Labels.CLUSTER_SNAPSHOT).orElse(""),
                            Meta.annotation(backup, Labels.ENCRYPTED_ACCOUNTS).orElse(""),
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

    private static ClusterBackup.Target target(BackupTarget target) {
        return new ClusterBackup.Target(
                target.nameOrEmpty(),
                target.podSelector() == null
                        ? ""
                        : target.podSelector().matchLabels().getOrDefault(Labels.COMPONENT_NAME, ""),
                target.holdsCopyPerPod());
    }
}
