package dev.rekindle.web.view.internal;

import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.api.restore.ScriptProgress;
import dev.rekindle.dp.plan.internal.Sizes;
import dev.rekindle.dp.plan.internal.Transfers;
import dev.rekindle.kube.model.GoDuration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far one running Job of a Restore has come, for the page, its JSON and the command line.
 *
 * @param progress the script's own report, if it gives one
 */
public record Transfer(
        String job,
        String description,
        @Nullable Integer percent,
        @Nullable ScriptProgress progress) {
    private static final int BAR = 20;

    /** Gives one for each running Job, the least advanced first. */
    public static List<Transfer> of(Restore restore, Instant now) {
        RestoreStatus status = restore.status();
        return status.allActions().stream()
                .filter(action -> action.status() == RestoreAction.State.Processing)
                .map(action -> status.progress().stream()
                        .filter(entry -> entry.job().equals(action.jobName()))
                        .findFirst()
                        .map(entry -> new Transfer(
                                entry.job(),
                                Transfers.describe(entry, now),
                                Transfers.percent(entry).orElse(null),
                                entry))
                        .orElseGet(
                                () -> new Transfer(action.jobName(), withoutReport(action, status, now), null, null)))
                .sorted(Comparator.comparing(
                        transfer -> Objects.requireNonNullElse(transfer.percent(), Integer.MAX_VALUE)))
                .toList();
    }

    private static String withoutReport(RestoreAction action, RestoreStatus status, Instant now) {
        String size = Optional.ofNullable(status.plan())
                .map(plan -> plan.storedBytes().get(action.backupName()))
                .map(bytes -> ", Backup %s holds %s".formatted(action.backupName(), Sizes.text(bytes)))
                .orElse("");
        return GoDuration.between(Objects.requireNonNullElse(action.startTime(), now), now) + " so far" + size;
    }

    /** The description for a terminal, after a bar if the script has said how much it expects. */
    public String withBar() {
        if (percent == null) {
            return description;
        }
        int filled = percent * BAR / 100;
        return "[%s%s] %d%%  %s".formatted("#".repeat(filled), "-".repeat(BAR - filled), percent, description);
    }
}
