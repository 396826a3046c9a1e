package dev.rekindle.ops.plan.internal.drill;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.CurrentRun;
import dev.rekindle.api.drill.CurrentRunBuilder;
import dev.rekindle.api.drill.DrillStatus;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.Cron;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Decides when a drill's next run is due. */
public record DrillTimetable(RestoreDrill drill, DrillStatus status, Instant now) {
    /** Gives the run that should begin to wait now. A run that was asked for comes before a scheduled one. */
    public Optional<DrillStatus> withDueRun() {
        CurrentRunBuilder run = CurrentRunBuilder.builder()
                .number(status.lastNumber() + 1)
                .phase(CurrentRun.Phase.Waiting)
                .queueTime(now);
        Optional<Instant> due = due().filter(any -> !drill.getSpec().suspended());
        Optional<String> request = Meta.annotation(drill, Labels.RUN_NOW)
                .map(value -> Text.shorten(value, 253))
                .filter(value -> !value.equals(status.lastRunRequest()));
        DrillStatus counted = status.withLastNumber(status.lastNumber() + 1);
        return request.map(value -> counted.withLastRunRequest(value).withCurrent(run.build()))
                .or(() -> due.map(time -> counted.withCurrent(
                        run.scheduleTime(time).notes(missedBefore(time)).build())));
    }

    private Instant last() {
        return Objects.requireNonNullElseGet(status.lastScheduleTime(), () -> Meta.created(drill));
    }

    /** Without a schedule, the only run is due at once. A run that was asked for stands for it. */
    private Optional<Instant> due() {
        return drill.getSpec().schedule() == null
                ? Optional.of(Meta.created(drill)).filter(any -> status.runs().isEmpty())
                : cron().flatMap(cron -> cron.due(last(), now));
    }

    private List<String> missedBefore(Instant due) {
        return cron()
                .flatMap(cron -> cron.next(last(), last()))
                .filter(due::isAfter)
                .map(first ->
                        "This run also stands for those that were due since %s, while another run was under way, the drill was suspended or the operator was down."
                                .formatted(first))
                .stream()
                .toList();
    }

    /** When the next scheduled run is due. During a run, that may be a time in the past. */
    public Optional<Instant> nextRun() {
        Instant since = Optional.ofNullable(status.current())
                .map(CurrentRun::scheduleTime)
                .orElseGet(this::last);
        return cron().filter(any -> !drill.getSpec().suspended()).flatMap(cron -> cron.next(since, since));
    }

    private Optional<Cron> cron() {
        return parsed().match(cron -> cron, wait -> Optional.empty(), refusal -> Optional.empty());
    }

    public Optional<Problem> objection() {
        return parsed().obstacle();
    }

    private Verdict<Optional<Cron>> parsed() {
        String schedule = drill.getSpec().schedule();
        try {
            Optional<Cron> cron = Optional.ofNullable(schedule).map(Cron::parse);
            return Verdict.unless(
                    cron.filter(given -> given.next(now, now).isEmpty())
                            .map(never -> unreadable("it names no day that exists")),
                    cron);
        } catch (IllegalArgumentException e) {
            return new Verdict.Refuse<>(unreadable(Text.describe(e)));
        }
    }

    private Problem unreadable(String why) {
        return Reason.InvalidSpec.because(
                "The schedule \"%s\" starts no run: %s. Write it as for a CronJob, such as 0 5 * * 0."
                        .formatted(drill.getSpec().schedule(), why));
    }
}
