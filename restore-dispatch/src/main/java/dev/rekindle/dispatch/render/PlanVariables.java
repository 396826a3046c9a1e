package dev.rekindle.dispatch.render;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Labels;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Promotion;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.api.restore.ScriptResult;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.kube.model.Environment;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Variables;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The variables that say which data a script reads. They come from the pinned plan and its Backups alone. */
final class PlanVariables {
    private final List<EnvVar> variables = new ArrayList<>();
    private final String timeLayout;

    private PlanVariables(ActionSet actionSet) {
        this.timeLayout = actionSet.getSpec().env().stream()
                .filter(variable -> variable.getName().equals("DP_TIME_FORMAT"))
                .map(EnvVar::getValue)
                .filter(value -> value != null && !value.isEmpty())
                .findFirst()
                .orElse(GoTime.RFC_3339);
    }

    static List<EnvVar> of(StepOrder order, StepOrder.Slot slot) {
        PlanVariables plan = new PlanVariables(order.sources().actionSet());
        plan.add("DP_BACKUP_NAME", order.step().backupName());
        plan.addPaths(order.step(), slot);
        plan.addChain(order.step(), order.sources().base());
        plan.addTimes(order);
        plan.addRole(order, slot);
        return plan.variables;
    }

    private void addPaths(PlanStep step, StepOrder.Slot slot) {
        if (step.path() == null || step.path().isEmpty()) {
            return;
        }
        String path = step.path().replaceAll("(?<=.)/+$", "");
        String parent = path.contains("/") ? path.substring(0, Math.max(1, path.lastIndexOf('/'))) : ".";
        String relative = Stream.of(step.targetName(), requireNonNullElse(slot.sourcePod(), ""))
                .filter(part -> !part.isEmpty())
                .collect(joining("/"));
        add("DP_TARGET_RELATIVE_PATH", relative);
        add("DP_BACKUP_ROOT_PATH", parent);
        add("DP_BACKUP_BASE_PATH", relative.isEmpty() ? path : path + "/" + relative);
    }

    private void addChain(PlanStep step, @Nullable Backup base) {
        if (base != null) {
            add("DP_BASE_BACKUP_NAME", base.name());
        }
        if (!step.ancestors().isEmpty()) {
            add("DP_ANCESTOR_INCREMENTAL_BACKUP_NAMES", String.join(",", step.ancestors()));
        }
    }

    private void addRole(StepOrder order, StepOrder.Slot slot) {
        RestoreStatus status = order.restore().status();
        Optional<Promotion> promotion =
                Optional.ofNullable(status.plan()).flatMap(plan -> plan.promotionIn(order.step()));
        if (promotion.isEmpty()) {
            addRoleOfLoneStandby(order);
            return;
        }
        if (promotion.get().job() == slot.index()) {
            add(Variables.ROLE, "Primary");
            Optional.ofNullable(promotion.get().timeline())
                    .ifPresent(timeline -> add(Variables.TIMELINE, timeline.toString()));
        } else {
            add(Variables.ROLE, "Standby");
            // The primary's Job runs alone, so its result is the first.
            status.results().stream()
                    .findFirst()
                    .map(ScriptResult::forStandbys)
                    .ifPresent(text -> add(Variables.FROM_PRIMARY, text));
        }
    }

    /** A BackupSource restores each standby by a Restore of its own, after the primary. */
    private void addRoleOfLoneStandby(StepOrder order) {
        boolean lastStep = Optional.ofNullable(order.restore().status().plan())
                .flatMap(RestorePlan::lastPrepareDataStep)
                .equals(Optional.of(order.step()));
        Meta.annotation(order.restore(), Labels.STANDBY_OF)
                .filter(any -> lastStep)
                .ifPresent(fromPrimary -> {
                    add(Variables.ROLE, "Standby");
                    add(Variables.FROM_PRIMARY, fromPrimary);
                });
    }

    private void addTimes(StepOrder order) {
        Backup backup = order.sources().backup();
        Backup base = order.sources().base();
        backup.end().ifPresent(end -> addTime("DP_BACKUP_STOP_TIME", end, backup));
        if (base != null) {
            base.start().ifPresent(start -> addTimeAndStamp("DP_BASE_BACKUP_START_TIME", start, base));
            base.end().ifPresent(end -> addTimeAndStamp("DP_BASE_BACKUP_STOP_TIME", end, base));
        }
        RestoreTime.of(order.restore()).ifPresent(time -> addTimeAndStamp("DP_RESTORE_TIME", time, backup));
    }

    /** Refuses a Backup whose time zone cannot be read. Scripts compare times with the database's own logs, so no guess is safe. */
    static Optional<Problem> unreadableZone(StepOrder.Sources sources) {
        return Stream.concat(Stream.of(sources.backup()), Stream.ofNullable(sources.base()))
                .filter(backup -> zone(backup).isEmpty())
                .findFirst()
                .map(backup -> Reason.BackupUnusable.because(
                        "Backup %s has a status.timeRange.timeZone that is no offset such as +08:00. Correct it, then create the request again."
                                .formatted(backup.name())));
    }

    private static Optional<ZoneOffset> zone(Backup backup) {
        try {
            return Optional.of(ZoneOffset.of(Optional.ofNullable(backup.status().timeRange())
                    .map(BackupStatus.TimeRange::timeZone)
                    .filter(zone -> !zone.isEmpty())
                    .orElse("Z")));
        } catch (DateTimeException e) {
            return Optional.empty();
        }
    }

    private void addTimeAndStamp(String name, Instant time, Backup inZoneOf) {
        addTime(name, time, inZoneOf);
        add(name + "STAMP", Long.toString(time.getEpochSecond()));
    }

    private void addTime(String name, Instant time, Backup inZoneOf) {
        add(name, GoTime.format(timeLayout, time.atOffset(zone(inZoneOf).orElseThrow())));
    }

    private void add(String name, String value) {
        variables.add(Environment.literal(name, value));
    }
}
