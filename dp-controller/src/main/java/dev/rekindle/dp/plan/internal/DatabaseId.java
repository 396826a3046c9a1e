package dev.rekindle.dp.plan.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.kube.model.Meta;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What tells one database from another of the same name, such as a Cluster that was deleted and created again. Two IDs
 * can be compared only if they rest on the same evidence.
 */
public record DatabaseId(Evidence evidence, String value) {

    /** A larger number at the end of a Pod's name is the random suffix of a Deployment's Pod. */
    private static final Pattern NUMBERED_POD = Pattern.compile("(.+)-\\d{1,4}");

    /** From the strongest to the weakest. */
    public enum Evidence {
        CLUSTER_UID,
        SCRIPT_REPORT,
        INSTANCE_LABEL,
        WORKLOAD_NAME
    }

    /** Gives the Backup's ID by the strongest evidence that it has. */
    public static Optional<DatabaseId> of(Backup backup) {
        return Meta.label(backup, Labels.CLUSTER_UID)
                .map(uid -> new DatabaseId(Evidence.CLUSTER_UID, uid))
                .or(() -> reported(backup).map(id -> new DatabaseId(Evidence.SCRIPT_REPORT, id)))
                .or(() ->
                        Meta.label(backup, Labels.INSTANCE).map(name -> new DatabaseId(Evidence.INSTANCE_LABEL, name)))
                .or(() -> workload(backup).map(name -> new DatabaseId(Evidence.WORKLOAD_NAME, name)));
    }

    /** The ID that the backup script reported. A Backup of several shards reports several, and so has none. */
    static Optional<String> reported(Backup backup) {
        return onlyValue(backup.status().extras().stream()
                .map(extra -> extra.get(Labels.DATABASE_ID))
                .filter(Objects::nonNull));
    }

    private static Optional<String> workload(Backup backup) {
        return onlyValue(backup.status().allTargets().stream()
                .filter(target -> target.nameOrEmpty().isEmpty())
                .flatMap(target -> target.selectedTargetPods().stream())
                .map(NUMBERED_POD::matcher)
                .filter(Matcher::matches)
                .map(pod -> pod.group(1)));
    }

    private static Optional<String> onlyValue(Stream<String> values) {
        List<String> all = values.toList();
        return all.isEmpty() || Collections.frequency(all, all.get(0)) < all.size()
                ? Optional.empty()
                : Optional.of(all.get(0));
    }

    /** Whether the Backup is known to be of another database. */
    public boolean excludes(Backup backup) {
        return of(backup)
                .filter(other -> other.evidence == evidence && !other.value.equals(value))
                .isPresent();
    }

    /** Gives the newest Backup of each database by the database's ID, or nothing if no two are known to differ. */
    public static Map<String, Backup> conflictsAmong(List<Backup> backups) {
        Map<Evidence, Map<String, Backup>> newest = new TreeMap<>();
        backups.forEach(backup -> of(backup)
                .ifPresent(id -> newest.computeIfAbsent(id.evidence(), unused -> new TreeMap<>())
                        .merge(id.value(), backup, BinaryOperator.maxBy(Retention.NEWER))));
        return newest.values().stream()
                .filter(databases -> databases.size() > 1)
                .findFirst()
                .orElse(Map.of());
    }
}
