package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.dp.plan.internal.BackupReaders;
import dev.rekindle.dp.plan.internal.Transfers;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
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

    /** The API server takes no later time. */
    private static final Instant LAST_MOMENT = Instant.parse("9999-12-31T23:59:59Z");

    public static final Comparator<Backup> NEWER =
            comparing((Backup backup) -> backup.end().orElse(Instant.MIN)).thenComparing(Backup::name);

    private Retention() {}

    /**
     * Reads a retention period. The value is empty for "for ever", which an empty text and a period of zero both mean.
     */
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

    /** The Backup's retention period. A period that cannot be read counts as for ever. */
    public static Optional<Duration> period(Backup.Spec spec) {
        return period(spec.retentionPeriod()) instanceof Verdict.Go<Optional<Duration>> known
                ? known.value()
                : Optional.empty();
    }

    /**
     * When the Backup expires, by its period as it is now, since the period can be changed. A Backup that has not ended
     * has no expiry.
     */
    public static Optional<Instant> expiry(Backup.Spec spec, BackupStatus status) {
        return Optional.ofNullable(status.completionTimestamp())
                .flatMap(end -> period(spec).map(end::plus))
                .map(at -> at.isAfter(LAST_MOMENT) ? LAST_MOMENT : at);
    }

    public static BackupStatus ended(BackupStatus status, Backup.Spec spec, Optional<String> failure, Instant now) {
        BackupStatus ended = Transfers.into(status, List.of())
                .withPhase(failure.isPresent() ? Backup.FAILED : Backup.COMPLETED)
                .withFailureReason(failure.orElse(null))
                .withCompletionTimestamp(now)
                .withDuration(GoDuration.between(requireNonNullElse(status.startTimestamp(), now), now));
        return ended.withExpiration(expiry(spec, ended).orElse(null));
    }

    /**
     * A Restore or request, of any namespace, that has not ended and reads the Backup or will.
     *
     * @param all the Backups that could build on this one
     */
    public static Optional<HasMetadata> reader(
            Backup backup, List<Backup> all, List<Restore> restores, List<OpsRequest> requests) {
        return BackupReaders.first(catalog(backup, all), backup, restores, requests);
    }

    /** Names an unexpired Backup of the same namespace that cannot be restored without this Backup. */
    public static Optional<String> dependent(Backup backup, List<Backup> all, Instant now) {
        return catalog(backup, all)
                .dependent(backup, now, any -> false)
                .map(other -> "Backup %s cannot be restored without it".formatted(other.name()));
    }

    /** Without the ActionSets, a dump is told from a base by the volumes that its method names. */
    private static BackupCatalog catalog(Backup backup, List<Backup> all) {
        return new BackupCatalog(Library.of(backup.getMetadata().getNamespace(), all, List.of()));
    }

    /**
     * Whether the Backup is the newest Completed Backup of its policy and method.
     *
     * @deprecated The operator no longer uses it, since it takes a Backup that ends in the future for the latest.
     */
    @Deprecated
    public static boolean isLatest(Backup backup, List<Backup> all) {
        return backup.inPhase(Backup.COMPLETED)
                && all.stream()
                        .filter(other -> other.inPhase(Backup.COMPLETED) && !Meta.terminating(other))
                        .noneMatch(other ->
                                sameSeries(other.getSpec(), backup.getSpec()) && NEWER.compare(other, backup) > 0);
    }

    private static boolean sameSeries(Backup.Spec one, Backup.Spec other) {
        return one.backupPolicyName().equals(other.backupPolicyName())
                && one.backupMethod().equals(other.backupMethod());
    }

    /**
     * Finds another Backup whose folder is this Backup's folder, lies inside it or contains it. A Backup that contains
     * it does not count unless it {@linkplain #ownsPath owns its path}, since its folder is never deleted.
     */
    public static Optional<Backup> overlapping(Backup backup, BackupStatus status, List<Backup> all) {
        String own = status.path() + "/";
        return all.stream()
                .filter(other -> !other.name().equals(backup.name())
                        && other.status().path() != null
                        && Objects.equals(other.status().backupRepoName(), status.backupRepoName()))
                .filter(other -> (own.startsWith(other.status().path() + "/") && ownsPath(other))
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
