package dev.rekindle.dp.backup.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupTarget;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The part of a Backup that is taken from one Pod of one target.
 *
 * @param index the Pod's index in the target's {@code selectedTargetPods}
 */
public record Copy(BackupTarget target, int index) {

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

    /**
     * Returns the name of one of this copy's actions in the Backup's status.
     *
     * @param step empty, or the step's number and a hyphen
     */
    String action(String stage, String step) {
        return "dp-" + stage + "-" + (target.nameOrEmpty().isEmpty() ? "" : target.name() + "-") + step + index;
    }

    /** Returns the folder of this copy in the repository. */
    public String path(Backup backup) {
        return Stream.of(
                        requireNonNull(backup.status().path()),
                        target.nameOrEmpty(),
                        target.holdsCopyPerPod() ? pod() : "")
                .filter(part -> !part.isEmpty())
                .collect(joining("/"));
    }
}
