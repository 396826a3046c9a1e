package dev.rekindle.dp.plan.internal;

import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.api.restore.internal.History;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Chooses the data for a request that names a policy: by what the Backups hold first, and by their age second. */
public final class PolicyChoice {

    private final BackupCatalog catalog;
    private final ObjectKey policy;
    private final RestoreTime time;
    private final Destination destination;
    private final Instant now;
    /** The only history that may be chosen from. It is empty if a time chooses, or if there has been no Rollback. */
    private final Optional<History> history;

    private final List<Backup> backups;
    private final Suitability suitability;
    private final Ambiguity ambiguity;

    /** The reference must name a policy of the catalog's namespace. */
    public PolicyChoice(
            BackupCatalog catalog,
            RestoreSpec.BackupRef reference,
            RestoreTime time,
            Destination destination,
            Instant now) {
        this.catalog = catalog;
        this.policy = reference.policy().orElseThrow();
        this.time = time;
        this.destination = destination;
        this.now = now;
        this.history =
                catalog.historyOf(policy.name()).filter(current -> time.moment().isEmpty());
        this.backups = catalog.ofPolicy(policy.name()).stream()
                .filter(backup -> !Histories.abandoned(backup, history))
                .toList();
        this.suitability = new Suitability(
                reference,
                time,
                destination,
                backups.stream()
                        .anyMatch(backup -> !BaseRules.targetNames(backup).isEmpty()));
        this.ambiguity = new Ambiguity(policy, reference, destination);
    }

    public Verdict<Selection> choose() {
        if (history.isPresent()
                && backups.stream()
                        .allMatch(backup -> catalog.pointsOf(backup, destination.needsFiles())
                                .isEmpty())) {
            Problem noBase = Reason.BackupNotReady.because(
                    "The database of policy %s began a new history at %s, and no base Backup has completed since. Any earlier Backups hold what was left behind. To restore that, give a time or name a Backup."
                            .formatted(policy, history.get().start()));
            // A Rollback that waited would hold its workload's turn, though a broken database may never get that base.
            return destination.form() == Destination.Form.ROLLBACK
                    ? new Verdict.Refuse<>(noBase)
                    : new Verdict.Wait<>(noBase);
        }
        if (backups.isEmpty()) {
            return refuse(
                    Reason.BackupNotFound,
                    "Policy %s has no Backup. List the policies with: rekindle backups -n %s. If the Backup objects were lost, register them with rekindle import."
                            .formatted(policy, policy.namespace()));
        }
        return candidates()
                .then(candidates ->
                        ambiguity.withEveryVolume(candidates.suitable()).then(whole -> chooseAmong(whole, candidates)));
    }

    /** Gives every point that suits the request. Ask {@link #choose} first, which says why there is none. */
    Verdict<List<RecoveryPoint>> suitablePoints() {
        return candidates().then(candidates -> ambiguity.withEveryVolume(candidates.suitable()));
    }

    private Verdict<Candidates> candidates() {
        List<Backup> stored = backups.stream()
                .filter(backup -> catalog.holdsData(backup, now))
                .toList();
        return Verdict.unless(
                        unknownTarget(stored),
                        stored.stream().filter(suitability::holdsTarget).toList())
                .then(ambiguity::ofOneDatabase)
                .map(this::candidatesAmong);
    }

    private Optional<Problem> unknownTarget(List<Backup> stored) {
        if (stored.isEmpty() || stored.stream().anyMatch(suitability::holdsTarget)) {
            return Optional.empty();
        }
        List<String> names = stored.stream()
                .flatMap(backup -> BaseRules.targetNames(backup).stream())
                .distinct()
                .sorted()
                .toList();
        return Optional.of(Reason.SourceTargetUnknown.because(
                "No Backup of policy %s has a target named %s. Set sourceTargetName to one of: %s."
                        .formatted(policy, suitability.reference().sourceTargetName(), Text.list(names))));
    }

    private Candidates candidatesAmong(List<Backup> ofDatabase) {
        List<RecoveryPoint> points = ofDatabase.stream()
                .flatMap(backup -> catalog.pointsOf(backup, destination.needsFiles()).stream())
                .toList();
        return new Candidates(catalog, suitability, ofDatabase, points);
    }

    private Verdict<Selection> chooseAmong(List<RecoveryPoint> suitable, Candidates candidates) {
        Optional<RecoveryPoint> newest =
                suitable.stream().filter(this::reachesTheTime).max(RecoveryPoint.NEWER);
        Optional<Problem> blocker = candidates.awaitedActionSet(newest.map(this::momentOf));
        if (blocker.isPresent() && (newest.isEmpty() || time.moment().isEmpty())) {
            return new Verdict.Wait<>(blocker.get());
        }
        return newest.map(Verdict::go)
                .orElseGet(() -> nothingSuits(suitable, candidates))
                .check(chosen -> ambiguity.objection(chosen, suitable))
                .check(this::uncertainEnd)
                .map(chosen -> selection(chosen, suitable, candidates));
    }

    /** An estimated end lies after the last commit, and a database refuses to recover to a time that its log does not reach. */
    private Optional<Problem> uncertainEnd(RecoveryPoint chosen) {
        return Meta.annotation(chosen.backup(), Labels.ESTIMATED_RANGE)
                .filter(estimated -> time.moment().isEmpty())
                .map(estimated -> Reason.RestoreTimeUnreachable.because(
                        "The newest data of policy %s is in imported Backup %s, whose end was estimated from the times of its files. Its last commit is at or before %s. Give a time before that commit, or name a base Backup's method."
                                .formatted(policy, chosen.backup().name(), chosen.end())));
    }

    private boolean reachesTheTime(RecoveryPoint point) {
        return time instanceof RestoreTime.None
                || (point.replays() && time.moment().map(point::holds).orElse(true));
    }

    private Instant momentOf(RecoveryPoint point) {
        return time.moment().orElse(point.end());
    }

    private Verdict<RecoveryPoint> nothingSuits(List<RecoveryPoint> suitable, Candidates candidates) {
        Optional<Backup> underWay = backups.stream()
                .filter(backup -> !backup.ended() && !backup.mayHaveLostFiles() && !catalog.holdsData(backup, now))
                .findFirst();
        if (underWay.isPresent() && time.moment().isEmpty()) {
            return waitFor(
                    Reason.BackupNotReady,
                    "Policy %s has no data yet that can %s. Waiting for its Backup %s, which is %s."
                            .formatted(
                                    policy,
                                    destination.form().ability(),
                                    underWay.get().name(),
                                    requireNonNullElse(underWay.get().status().phase(), "New")));
        }
        String rejected = candidates.passedOver(Instant.MIN, suitable);
        if (time instanceof RestoreTime.None) {
            return refuse(
                    Reason.NothingToRestore,
                    "Policy %s has no Completed Backup that can %s. Take one, or see what there is with: rekindle backups %s -n %s.%s"
                            .formatted(
                                    policy, destination.form().ability(), policy.name(), policy.namespace(), rejected));
        }
        List<String> windows = Window.of(suitable).stream()
                .sorted(comparing(Window::end).reversed())
                .map(Window::toString)
                .toList();
        String remedy = windows.isEmpty()
                ? "It has no window, which takes a Continuous Backup and a base Backup that ended while the log was archived. Leave the time out to restore the newest Backup."
                : "Choose a time from %s.".formatted(Text.list(windows));
        return refuse(
                Reason.RestoreTimeUnreachable,
                "Policy %s cannot be restored to %s. %s%s"
                        .formatted(
                                policy,
                                time.moment().map(Instant::toString).orElse(RestoreTime.LATEST),
                                remedy,
                                rejected));
    }

    private Selection selection(RecoveryPoint chosen, List<RecoveryPoint> suitable, Candidates candidates) {
        Instant moment = momentOf(chosen);
        boolean newestWasWanted = time.moment().isEmpty();
        List<String> warnings = Stream.of(
                        time.rounding(),
                        newestWasWanted ? candidates.laterData(chosen, suitable) : Optional.<String>empty(),
                        newestWasWanted ? laterFailedLog(chosen) : Optional.<String>empty(),
                        candidates.shrinkage(chosen))
                .flatMap(Optional::stream)
                .toList();
        return new Selection(
                chosen.backup(),
                chosen.replays() ? Optional.of(moment) : Optional.empty(),
                explain(chosen, moment, suitable) + (newestWasWanted ? candidates.passedOver(moment, suitable) : ""),
                warnings);
    }

    /** KubeBlocks marks a log as Failed when its archiver's Pod fails, which is likely when the database has just died. */
    private Optional<String> laterFailedLog(RecoveryPoint chosen) {
        return backups.stream()
                .filter(log -> log.inPhase(Backup.FAILED)
                        && catalog.isLog(log)
                        && BackupCatalog.reportedEnd(log)
                                .filter(chosen.end()::isBefore)
                                .isPresent())
                .max(Retention.NEWER)
                .map(log ->
                        "The data is that of %s, though Continuous Backup %s reaches %s. That Backup is Failed, so it is not used. Its status.failureReason says why."
                                .formatted(chosen.end(), log.name(), log.end().orElseThrow()));
    }

    private String explain(RecoveryPoint chosen, Instant moment, List<RecoveryPoint> suitable) {
        if (!chosen.replays()) {
            return "Backup %s, which ended at %s, is the newest data of policy %s that can %s."
                    .formatted(
                            chosen.backup().name(),
                            moment,
                            policy.name(),
                            destination.form().ability());
        }
        Window window = Window.of(suitable).stream()
                .filter(any -> !any.end().isBefore(moment))
                .findFirst()
                .orElseThrow();
        return time.moment().isPresent()
                ? "Continuous Backup %s holds %s, which lies in the window %s of policy %s."
                        .formatted(chosen.backup().name(), moment, window, policy.name())
                : "Continuous Backup %s ends the newest window of policy %s, which is %s."
                        .formatted(chosen.backup().name(), policy.name(), window);
    }
}
