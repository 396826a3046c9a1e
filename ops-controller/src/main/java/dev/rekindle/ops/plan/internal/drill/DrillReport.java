package dev.rekindle.ops.plan.internal.drill;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.drill.CurrentRun;
import dev.rekindle.api.drill.CurrentRunBuilder;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.DrillRun;
import dev.rekindle.api.drill.DrillRunBuilder;
import dev.rekindle.api.drill.DrillSpec;
import dev.rekindle.api.drill.DrillStatus;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Builds the next status of a drill. */
public record DrillReport(RestoreDrill drill, DrillStatus status, Instant now) {
    private static final int DEFAULT_HISTORY = 20;

    /** A Restore that fails for one of these reasons says nothing of the Backups. */
    private static final Set<Reason> FAULTS_OF_THE_DRILL = EnumSet.of(
            Reason.InvalidSpec,
            Reason.UnsupportedField,
            Reason.ReservedVariable,
            Reason.InvalidParameters,
            Reason.LimitExceeded,
            Reason.ConsentMissing,
            Reason.CrossNamespaceUnsupported,
            Reason.ClaimExists,
            Reason.ClaimInUse,
            Reason.ClaimTooSmall,
            Reason.ClaimChanged,
            Reason.NameTaken,
            Reason.JobVanished,
            Reason.Cancelled,
            Reason.Deleted,
            Reason.AccessDenied,
            Reason.Rejected);

    /** A suspension takes a scheduled run out of the queue. That run is due again afterwards. */
    public static DrillReport on(RestoreDrill drill, Instant now) {
        DrillStatus status =
                drill.status().withObservedGeneration(drill.getMetadata().getGeneration());
        CurrentRun run = status.current();
        boolean withdrawn = run != null
                && !run.started()
                && run.scheduleTime() != null
                && drill.getSpec().suspended();
        return new DrillReport(
                drill,
                status.withCurrent(withdrawn ? null : run)
                        .withKeptRun(Boolean.TRUE.equals(drill.getSpec().keepOnFailure()) ? status.keptRun() : null),
                now);
    }

    public DrillReport with(DrillStatus changed) {
        return new DrillReport(drill, changed, now);
    }

    public DrillTimetable timetable() {
        return new DrillTimetable(drill, status, now);
    }

    /** The current run, which must exist. */
    public CurrentRun run() {
        return requireNonNull(status.current());
    }

    /** The status to save. */
    public DrillStatus finished() {
        return status.withNextRunTime(timetable().nextRun().orElse(null));
    }

    /** When the current run fails, or else when the next run is due. */
    public Optional<Instant> deadline() {
        return Optional.ofNullable(status.current())
                .map(run -> Meta.after(
                        requireNonNullElse(run.startTime(), run.queueTime()),
                        drill.getSpec().timeLimit()))
                .or(timetable()::nextRun);
    }

    public boolean isLate() {
        return status.current() != null && !now.isBefore(deadline().orElseThrow());
    }

    public DrillReport conditions(UnaryOperator<Conditions> change) {
        return with(status.withConditions(
                change.apply(new Conditions(status.conditions(), drill, now)).list()));
    }

    /** Shows the last result, or why there is none, on a drill that has no current run. */
    public DrillReport resting() {
        Optional<Problem> objection = timetable().objection().or(() -> DrillRules.objection(drill));
        Optional<DrillRun> last = status.lastRun().filter(run -> run.subject().equals(drill.subject()));
        if (objection.isPresent() || last.isEmpty()) {
            return blocked(objection.orElseGet(this::withoutRun));
        }
        DrillRun run = last.get();
        return conditions(all -> run.passed()
                ? all.met(Conditions.READY, run.reason(), run.message())
                : all.unmet(Conditions.READY, run.reason(), run.message()));
    }

    private Problem withoutRun() {
        return (drill.getSpec().suspended() ? Reason.Suspended : Reason.NotDue)
                .because("%s has not been drilled yet. To run the drill now, give its annotation %s a new value."
                        .formatted(drill.subject(), Labels.RUN_NOW));
    }

    private DrillReport blocked(Problem problem) {
        return conditions(all -> all.blocked(Conditions.READY, problem));
    }

    /** Shows what the current run waits for. Once the run's time is up, that becomes the cause of its failure. */
    public DrillReport waiting(Problem blocker) {
        if (!isLate()) {
            return blocked(blocker);
        }
        return failed((run().started() ? Reason.TimedOut : Reason.NotStarted)
                .because("The run did not %s within timeoutSeconds (%d). Its last status was %s: %s"
                        .formatted(
                                run().started() ? "end" : "start",
                                drill.getSpec().timeLimit(),
                                blocker.reason(),
                                blocker.message())));
    }

    public DrillReport started(DrillPlan plan) {
        return withRun(run().withPhase(CurrentRun.Phase.Restoring)
                        .withStartTime(now)
                        .withPlan(plan))
                .withNotes(plan.warnings())
                .blocked(Reason.Starting.because(plan.explanation()));
    }

    public DrillReport withRun(CurrentRun changed) {
        return with(status.withCurrent(changed));
    }

    /** The time includes every wait since the run's start, as a person who needs the database would count it. */
    public DrillReport restored(List<String> uids, Instant at) {
        return checking(uids).withRecoveryUntil(at);
    }

    /** Goes on to the check, whose Pod makes the claims get their volumes. The time of the recovery is still open. */
    public DrillReport awaitingVolumes(List<String> uids) {
        if (drill.getSpec().check() == null) {
            return failed(
                    Reason.UnsupportedField.because(
                            "The claims get their volumes from the snapshots only when a Pod first uses them, so nothing was restored. Give the drill a check, or a StorageClass whose volumeBindingMode is Immediate."));
        }
        return checking(uids)
                .withNotes(List.of(
                        "The claims got their volumes only when the check started, so the time includes the check."));
    }

    private DrillReport checking(List<String> uids) {
        return withRun(run().withPhase(CurrentRun.Phase.Checking).withRestoredUids(uids))
                .blocked(Reason.Starting.because("The restore has completed."));
    }

    private DrillReport withRecoveryUntil(Instant end) {
        return withRun(run().withRecoverySeconds(Math.max(
                0, Duration.between(requireNonNull(run().startTime()), end).toSeconds())));
    }

    public DrillReport withNotes(List<String> more) {
        return withRun(run().withNotes(Stream.concat(run().notes().stream(), more.stream())
                .distinct()
                .toList()));
    }

    public Problem failureOfRestore(Problem ofRestore) {
        return (FAULTS_OF_THE_DRILL.contains(ofRestore.reason()) ? ofRestore.reason() : Reason.RestoreFailed)
                .because("The restore to %s failed with %s. %s"
                        .formatted(plan().point(), ofRestore.reason(), ofRestore.message()));
    }

    /** Gives the attempt up, and puts the run back into the queue under the next number. The attempt's time does not count as waiting. */
    public DrillReport yielded(Problem cause) {
        CurrentRun again = CurrentRunBuilder.builder()
                .number(run().number() + 1)
                .phase(CurrentRun.Phase.Waiting)
                .scheduleTime(run().scheduleTime())
                .queueTime(run().queueTime().plus(Duration.between(requireNonNull(run().startTime()), now)))
                .build();
        return with(status.withCurrent(again).withLastNumber(again.number()))
                .cleaningUp()
                .waiting(cause);
    }

    private DrillReport cleaningUp() {
        return conditions(all ->
                all.blocked(Conditions.CLEANED_UP, Reason.CleaningUp.because("The run's objects are being removed.")));
    }

    public DrillReport failed(Problem cause) {
        return ended(result(DrillRun.Result.Failed, cause).build());
    }

    /** Ends a run whose restore has completed. The argument is empty for a drill without a check. */
    public DrillReport checked(Optional<DrillQuestions.JobEnd> check) {
        return (run().recoverySeconds() == null ? withRecoveryUntil(now) : this).judged(check);
    }

    private DrillReport judged(Optional<DrillQuestions.JobEnd> check) {
        Optional<Problem> failure = check.flatMap(DrillQuestions.JobEnd::failure)
                .map(details -> Reason.CheckFailed.because(
                        "The data of %s was restored, and failed the check. %s".formatted(plan().point(), details)));
        Optional<Problem> fault = failure.or(this::missedObjective);
        return ended(result(
                        fault.isEmpty() ? DrillRun.Result.Passed : DrillRun.Result.Failed,
                        fault.orElseGet(() -> proof(check.isPresent())))
                .checked(check.isPresent() && failure.isEmpty())
                .checkOutput(check.map(DrillQuestions.JobEnd::output).orElse(null))
                .build());
    }

    public DrillPlan plan() {
        return requireNonNull(run().plan());
    }

    private Problem proof(boolean checked) {
        return Reason.Passed.because(
                "The data of %s was restored in %d s%s"
                        .formatted(
                                plan().point(),
                                run().recoverySeconds(),
                                checked
                                        ? ", and passed the check."
                                        : ". The drill has no check, so this proves only the restore, and not that a database starts on the data."));
    }

    private Optional<Problem> missedObjective() {
        Optional<DrillSpec.Objectives> objectives =
                Optional.ofNullable(drill.getSpec().objectives());
        long seconds = requireNonNull(run().recoverySeconds());
        Optional<Problem> slow = objectives
                .map(DrillSpec.Objectives::recoverySeconds)
                .filter(limit -> seconds > limit)
                .map(limit -> Reason.RecoveryTooSlow.because(
                        "The restore took %d s, and objectives.recoverySeconds is %d. Take base Backups more often, or give the Jobs more resources."
                                .formatted(seconds, limit)));
        Optional<Problem> old = objectives
                .map(DrillSpec.Objectives::dataAgeSeconds)
                .filter(limit -> plan().dataAgeSeconds() > limit)
                .map(limit -> Reason.DataTooOld.because(
                        "The newest restorable data was %d s old, and objectives.dataAgeSeconds is %d. See why with: rekindle backups"
                                .formatted(plan().dataAgeSeconds(), limit)));
        return Stream.concat(slow.stream(), old.stream())
                .reduce((first, second) -> first.reason().because(first.message() + " " + second.message()));
    }

    private DrillRunBuilder result(DrillRun.Result result, Problem why) {
        Optional<DrillPlan> plan = Optional.ofNullable(run().plan());
        String notes = run().notes().stream()
                .map(note -> (why.message().contains("\n") ? "\n" : " ") + note)
                .collect(joining());
        return DrillRunBuilder.builder()
                .number(run().number())
                .result(result)
                .reason(why.reason().name())
                .message(Text.shorten(Text.printable(why.message() + notes), 3000))
                .subject(plan.map(DrillPlan::subject).orElseGet(drill::subject))
                .point(plan.map(DrillPlan::point).orElse(null))
                .dataAgeSeconds(plan.map(DrillPlan::dataAgeSeconds).orElse(null))
                .backups(run().backups())
                .startTime(run().startTime())
                .completionTime(now)
                .recoverySeconds(run().recoverySeconds());
    }

    private DrillReport ended(DrillRun result) {
        List<DrillRun> runs = Stream.concat(Stream.of(result), status.runs().stream())
                .limit(requireNonNullElse(drill.getSpec().historyLimit(), DEFAULT_HISTORY))
                .toList();
        // A Cluster that is still recovering would go on reading the repository, beside the next run.
        boolean stillReads = drill.getSpec().cluster() != null
                && run().phase() == CurrentRun.Phase.Restoring
                && !result.reason().equals(Reason.RestoreFailed.name());
        boolean keeps = !result.passed()
                && !stillReads
                && Boolean.TRUE.equals(drill.getSpec().keepOnFailure());
        return with(status.withCurrent(null)
                        .withRuns(runs)
                        .withLastProof(result.passed() ? result : status.lastProof())
                        .withLastScheduleTime(
                                run().scheduleTime() == null ? status.lastScheduleTime() : run().scheduleTime())
                        .withKeptRun(keeps ? Long.valueOf(result.number()) : status.keptRun()))
                .cleaningUp()
                .resting();
    }
}
