package dev.rekindle.api.restore.internal;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.restore.RestorePlan;
import java.util.List;
import java.util.Set;

/** The warnings of a Restore's plan that another controller must tell apart from the rest. */
public final class PlanWarnings {
    private PlanWarnings() {}

    /** The warning of a Restore that has no readyConfig, about a Backup that has postReady steps. */
    public static String postReadySkipped(String backupName) {
        return "The ActionSet of Backup %s has postReady steps, which do not run without a readyConfig. Whatever they load will be missing."
                .formatted(backupName);
    }

    /** Gives the plan's warnings, less each {@link #postReadySkipped} warning about one of its Backups. */
    public static List<String> exceptPostReadySkipped(RestorePlan plan) {
        Set<String> skipped = plan.backups().stream()
                .map(backup -> postReadySkipped(backup.name()))
                .collect(toSet());
        return plan.warnings().stream()
                .filter(warning -> !skipped.contains(warning))
                .toList();
    }
}
