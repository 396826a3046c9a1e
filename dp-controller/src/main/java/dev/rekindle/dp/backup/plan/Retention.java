package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** When a Backup expires, and what keeps its files all the same. */
public final class Retention {
    private static final Pattern PART = Pattern.compile("(\\d{1,5})(y|mo|w|d|h|m)");
    private static final Map<String, Duration> UNITS = Map.of(
            "y",
            Duration.ofDays(365),
            "mo",
            Duration.ofDays(30),
            "w",
            Duration.ofDays(7),
            "d",
            Duration.ofDays(1),
            "h",
            Duration.ofHours(1),
            "m",
            Duration.ofMinutes(1));

    private static final Comparator<Backup> NEWER =
            comparing((Backup backup) -> backup.end().orElse(Instant.MIN)).thenComparing(Backup::name);

    private Retention() {}

    /** Empty means for ever, and so does zero. */
    public static Verdict<Optional<Duration>> period(@Nullable String given) {
        String text = requireNonNullElse(given, "");
        if (text.length() > 40 || !PART.matcher(text).replaceAll("").isEmpty()) {
            return refuse(
                    Reason.InvalidSpec,
                    "retentionPeriod \"%s\" is no period. Write it like 7d or 1y6mo, with the units y, mo, w, d, h and m."
                            .formatted(Text.shorten(text, 60)));
        }
        return go(PART.matcher(text)
                .results()
                .map(part -> requireNonNull(UNITS.get(part.group(2))).multipliedBy(Long.parseLong(part.group(1))))
                .reduce(Duration::plus)
                .filter(period -> !period.isZero())
                .map(period -> Collections.min(List.of(period, Duration.ofDays(36_500)))));
    }

    /** A period that cannot be read keeps the Backup. */
    static Optional<Duration> period(Backup.Spec spec) {
        return period(spec.retentionPeriod()) instanceof Verdict.Go<Optional<Duration>> known
                ? known.value()
                : Optional.empty();
    }

    /** By the period as it is now, since it can be changed. Empty for one that has not ended. */
    public static Optional<Instant> expiry(Backup.Spec spec, BackupStatus status) {
        return Optional.ofNullable(status.completionTimestamp())
                .flatMap(end -> period(spec).map(end::plus));
    }

    public static BackupStatus ended(BackupStatus status, Backup.Spec spec, Optional<String> failure, Instant now) {
        BackupStatus ended = status.withPhase(failure.isPresent() ? Backup.FAILED : Backup.COMPLETED)
                .withFailureReason(failure.orElse(null))
                .withCompletionTimestamp(now)
                .withDuration(GoDuration.between(requireNonNullElse(status.startTimestamp(), now), now));
        return ended.withExpiration(expiry(spec, ended).orElse(null));
    }

    private static boolean wanted(Backup backup, Instant now) {
        return !Meta.terminating(backup)
                && !backup.inPhase(Backup.FAILED)
                && expiry(backup.getSpec(), backup.status())
                        .filter(at -> !now.isBefore(at))
                        .isEmpty();
    }

    /**
     * A Restore or request, of any namespace, that has not ended and reads the Backup or will.
     *
     * @param all the Backups that could build on this one
     */
    public static Optional<HasMetadata> reader(
            Backup backup, List<Backup> all, List<Restore> restores, List<OpsRequest> requests) {
        String uid = Meta.uid(backup);
        return Stream.<HasMetadata>concat(
                        restores.stream()
                                .filter(restore ->
                                        !Meta.settled(restore, restore.status().ended()))
                                .filter(restore -> restore.status().plan() == null
                                        ? mayNeed(restore.getSpec().backup().key(), backup, all)
                                        : requireNonNull(restore.status().plan()).backups().stream()
                                                .anyMatch(pinned -> pinned.uid().equals(uid))),
                        requests.stream()
                                .filter(request -> !request.status().ended())
                                .filter(request -> Stream.concat(
                                                Stream.ofNullable(
                                                                request.status().plan())
                                                        .flatMap(plan -> plan.parts().stream())
                                                        .map(ScaleOutPlan.Part::backupUid),
                                                Stream.ofNullable(
                                                                request.status().newCluster())
                                                        .flatMap(plan -> plan.chain().stream()))
                                        .anyMatch(uid::equals)))
                .findFirst();
    }

    /** An unexpired Backup of its namespace that cannot be restored without it. */
    public static Optional<String> dependent(Backup backup, List<Backup> all, Instant now) {
        return all.stream()
                .filter(other -> !other.name().equals(backup.name())
                        && wanted(other, now)
                        && buildsOn(other, backup, all, log -> isLastBase(backup, log, all, now), new HashSet<>()))
                .map(other -> "Backup %s cannot be restored without it".formatted(other.name()))
                .findFirst();
    }

    /** Until a plan has chosen, any base of a log may be the one. */
    private static boolean mayNeed(ObjectKey named, Backup backup, List<Backup> all) {
        return named.equals(ObjectKey.of(backup))
                || all.stream()
                        .anyMatch(head -> named.equals(ObjectKey.of(head))
                                && buildsOn(head, backup, all, log -> isBase(backup, log), new HashSet<>()));
    }

    /** @param replaysOnto whether a Backup is a log that needs this one as its base */
    private static boolean buildsOn(
            Backup other, Backup backup, List<Backup> all, Predicate<Backup> replaysOnto, Set<String> seen) {
        List<String> parents = Stream.of(
                        other.status().parentBackupName(),
                        other.status().baseBackupName(),
                        other.getSpec().parentBackupName())
                .filter(Objects::nonNull)
                .toList();
        return parents.contains(backup.name())
                || replaysOnto.test(other)
                || all.stream()
                        .anyMatch(parent -> parents.contains(parent.name())
                                && seen.add(parent.name())
                                && buildsOn(parent, backup, all, replaysOnto, seen));
    }

    /** A log needs one base. If all of its bases have expired, the newest stays. */
    private static boolean isLastBase(Backup backup, Backup log, List<Backup> all, Instant now) {
        if (!isBase(backup, log)) {
            return false;
        }
        return all.stream()
                .noneMatch(rival -> !rival.name().equals(backup.name())
                        && isBase(rival, log)
                        && !Meta.terminating(rival)
                        && (wanted(rival, now) || Meta.terminating(backup) || NEWER.compare(rival, backup) > 0));
    }

    private static boolean isBase(Backup base, Backup log) {
        Optional<Instant> logEnd = log.inPhase(Backup.RUNNING) ? Optional.of(Instant.MAX) : log.end();

        return Meta.hasLabel(log, Labels.BACKUP_TYPE, BackupType.Continuous.name())
                && Meta.hasLabel(base, Labels.BACKUP_TYPE, BackupType.Full.name())
                && base.inPhase(Backup.COMPLETED)
                && base.getSpec().backupPolicyName().equals(log.getSpec().backupPolicyName())
                && base.end()
                        .filter(end -> log.start()
                                        .filter(start -> !end.isBefore(start))
                                        .isPresent()
                                && logEnd.filter(last -> !end.isAfter(last)).isPresent())
                        .isPresent();
    }

    /** Under retainLatestBackup, the newest Completed Backup of each policy and method does not expire. */
    public static boolean isLatest(Backup backup, List<Backup> all) {
        return backup.inPhase(Backup.COMPLETED)
                && all.stream()
                        .noneMatch(other -> other.inPhase(Backup.COMPLETED)
                                && !Meta.terminating(other)
                                && other.getSpec()
                                        .backupPolicyName()
                                        .equals(backup.getSpec().backupPolicyName())
                                && other.getSpec()
                                        .backupMethod()
                                        .equals(backup.getSpec().backupMethod())
                                && NEWER.compare(other, backup) > 0);
    }

    /** Another Backup whose folder is this one's, is inside it or contains it. */
    public static Optional<Backup> overlapping(Backup backup, BackupStatus status, List<Backup> all) {
        String own = status.path() + "/";
        return all.stream()
                .filter(other -> !other.name().equals(backup.name())
                        && other.status().path() != null
                        && Objects.equals(other.status().backupRepoName(), status.backupRepoName()))
                .filter(other -> own.startsWith(other.status().path() + "/")
                        || (other.status().path() + "/").startsWith(own))
                .findFirst();
    }

    /** Whether the path has the form that this Backup would have been given. */
    public static boolean ownsPath(Backup backup) {
        String path = requireNonNullElse(backup.status().path(), "");
        return path.endsWith("/" + backup.name())
                && path.contains("/" + backup.getMetadata().getNamespace() + "/")
                && !path.matches(".*/\\.{0,2}/.*");
    }
}
