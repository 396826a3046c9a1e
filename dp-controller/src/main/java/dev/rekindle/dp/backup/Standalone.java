package dev.rekindle.dp.backup;

import dev.rekindle.dp.backup.plan.Validation;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.model.JobImages;
import java.util.List;

/** The controllers that --standalone adds. */
public final class Standalone {
    private Standalone() {}

    /** Repositories are checked in the home namespace, which must be one that is served. */
    public static List<ControllerVerticle> verticles(Kube kube, Rival rival, JobImages images, String home) {
        return List.of(
                new ValidationVerticle<>(kube, rival, Kind.ACTION_SET, Validation::of),
                new ValidationVerticle<>(kube, rival, Kind.BACKUP_POLICY, Validation::of),
                new RepoVerticle(kube, rival, images, home),
                new BackupVerticle(kube, rival, images),
                new ScheduleVerticle(kube, rival));
    }
}
