package dev.rekindle.dp.protection.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.drill.CurrentRun;
import dev.rekindle.api.drill.DrillRun;
import dev.rekindle.api.drill.DrillSpec;
import dev.rekindle.api.drill.DrillStatus;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.Condition;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one RestoreDrill has proved of a database. The dashboard, the metrics and {@code rekindle backups} all show this.
 *
 * @param reason the reason of the drill's Ready condition
 * @param overdue whether a run should have started an hour ago, or the schedule can start none
 * @param runs the runs for what the drill names now, newest first
 */
public record DrillSummary(
        String namespace,
        String name,
        String reason,
        String message,
        boolean suspended,
        boolean overdue,
        @Nullable Instant nextRun,
        @Nullable Long recoveryObjectiveSeconds,
        @Nullable DrillRun lastProof,
        List<DrillRun> runs) {
    private static final Duration PATIENCE = Duration.ofHours(1);

    /** The failures that say something of the Backups, and not only of the drill or of its objectives. */
    private static final Set<String> DISPROVING = Set.of(Reason.RestoreFailed.name(), Reason.CheckFailed.name());

    public static DrillSummary of(RestoreDrill drill, Instant now) {
        DrillStatus status = drill.status();
        Predicate<DrillRun> ofSubject = run -> run.subject().equals(drill.subject());
        Optional<Condition> ready = Conditions.find(status.conditions(), Conditions.READY);
        return new DrillSummary(
                drill.namespace(),
                Meta.name(drill),
                ready.map(Condition::getReason).orElse(Reason.Starting.name()),
                ready.map(Condition::getMessage).orElse("No operator has taken the drill up."),
                drill.getSpec().suspended(),
                dueSince(drill).filter(due -> now.isAfter(due.plus(PATIENCE))).isPresent(),
                status.nextRunTime(),
                Optional.ofNullable(drill.getSpec().objectives())
                        .map(DrillSpec.Objectives::recoverySeconds)
                        .orElse(null),
                Optional.ofNullable(status.lastProof()).filter(ofSubject).orElse(null),
                status.runs().stream().filter(ofSubject).toList());
    }

    /** A run that is under way is not late until its timeout. A schedule that gives no next run has been due all along. */
    private static Optional<Instant> dueSince(RestoreDrill drill) {
        DrillStatus status = drill.status();
        CurrentRun run = status.current();
        if (run != null) {
            return Optional.of(
                    run.startTime() == null
                            ? run.queueTime()
                            : Meta.after(run.startTime(), drill.getSpec().timeLimit()));
        }
        boolean expectsARun = !drill.getSpec().suspended()
                && (drill.getSpec().schedule() != null || status.runs().isEmpty());
        return expectsARun
                ? Optional.of(requireNonNullElse(status.nextRunTime(), Meta.created(drill)))
                : Optional.empty();
    }

    public Optional<DrillRun> lastRun() {
        return runs.stream().findFirst();
    }

    /** A failed restore or check stands until a later run's data has passed. A run that could not start changes nothing. */
    Optional<Fault> fault() {
        return runs.stream()
                .filter(run -> DISPROVING.contains(run.reason()) || run.passed() || run.checked())
                .findFirst()
                .filter(run -> DISPROVING.contains(run.reason()))
                .map(run -> Fault.Cause.DrillFailed.because(
                        "Drill %s failed at %s with %s. Mend the cause, then run the drill again or delete it. %s"
                                .formatted(name, run.completionTime(), run.reason(), run.message())));
    }
}
