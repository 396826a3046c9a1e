package dev.rekindle.dp.backup;

import dev.rekindle.dp.backup.internal.BackupReconciler;
import dev.rekindle.dp.backup.internal.BackupRepoReconciler;
import dev.rekindle.dp.backup.internal.BackupScheduleReconciler;
import dev.rekindle.dp.backup.internal.FirstBaseReconciler;
import dev.rekindle.dp.backup.internal.ValidationReconciler;
import dev.rekindle.dp.backup.plan.Validation;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.model.JobImages;
import java.util.List;

/** The controllers that {@code --standalone} adds. */
public final class Standalone {
    private Standalone() {}

    /** Repositories are checked in the home namespace, which the operator must serve. */
    public static List<ControllerVerticle> verticles(Kube kube, Rival rival, JobImages images, String home) {
        return verticles(kube, rival, images, home, 0);
    }

    /** The same, with a limit on the Backups that are taken at once. Zero means no limit. */
    public static List<ControllerVerticle> verticles(
            Kube kube, Rival rival, JobImages images, String home, int maxBackups) {
        return List.of(
                new StandaloneVerticle<>(
                        kube,
                        rival,
                        Kind.ACTION_SET.plural(),
                        new ValidationReconciler<>(Kind.ACTION_SET, Validation::of)),
                new StandaloneVerticle<>(
                        kube,
                        rival,
                        Kind.BACKUP_POLICY.plural(),
                        new ValidationReconciler<>(Kind.BACKUP_POLICY, Validation::of)),
                new StandaloneVerticle<>(kube, rival, "first-base", new FirstBaseReconciler()),
                new StandaloneVerticle<>(kube, rival, "repo", new BackupRepoReconciler(images, home)),
                new StandaloneVerticle<>(kube, rival, "backup", new BackupReconciler(images, maxBackups)),
                new StandaloneVerticle<>(kube, rival, "schedule", new BackupScheduleReconciler()));
    }
}
