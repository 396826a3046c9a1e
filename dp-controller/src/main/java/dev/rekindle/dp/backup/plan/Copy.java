package dev.rekindle.dp.backup.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.kube.model.Names;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What one Job stores: the data of one Pod of one target. */
public record Copy(BackupTarget target, int index) {

    /** In the order of the Backup's actions. */
    public static List<Copy> of(List<BackupTarget> targets) {
        return targets.stream()
                .flatMap(
                        target -> IntStream.range(0, target.selectedTargetPods().size())
                                .mapToObj(index -> new Copy(target, index)))
                .toList();
    }

    public String pod() {
        return target.selectedTargetPods().get(index);
    }

    public String action() {
        return "dp-backup-" + (target.nameOrEmpty().isEmpty() ? "" : target.name() + "-") + index;
    }

    public String jobName(Backup backup) {
        return Names.fit(action() + "-" + backup.name() + "-" + Names.uid8(backup));
    }

    String path(Backup backup) {
        return Stream.of(
                        requireNonNull(backup.status().path()),
                        target.nameOrEmpty(),
                        target.holdsCopyPerPod() ? pod() : "")
                .filter(part -> !part.isEmpty())
                .collect(joining("/"));
    }
}
