package dev.rekindle.dp.backup.plan.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.dp.backup.plan.Repositories;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import java.util.List;
import java.util.Optional;

/**
 * The claim or bucket in which a BackupRepo stores files. A Backup records this location, because the BackupRepo can be
 * changed afterwards.
 */
public final class StorageLocation {
    private StorageLocation() {}

    /**
     * Describes the location, from the datasafed configuration. The text holds no secret, and no setting that can
     * change while the files stay where they are.
     */
    public static String of(BackupRepo repo, String configuration) {
        if (repo.mounted()) {
            // A repository that has no status yet will get this name.
            return "claim " + Repositories.named(repo, "", List.of()).backupPVCName();
        }
        String endpoint = DatasafedConfig.read(configuration, "endpoint")
                .map(url -> " at " + withoutSchemeAndCredentials(url))
                .orElse("");
        return "s3://" + DatasafedConfig.read(configuration, "root").orElse("") + endpoint;
    }

    private static String withoutSchemeAndCredentials(String url) {
        return url.replaceAll("^\\w+://|[^/]*@|/+$", "");
    }

    /** Refuses to use a BackupRepo that no longer points to where the Backup was stored. */
    public static Optional<Problem> moved(Backup backup, BackupRepo repo, String configuration) {
        String current = of(repo, configuration);
        String recorded = Meta.annotation(backup, Labels.STORED_AT).orElse(current);
        if (recorded.equals(current)) {
            return Optional.empty();
        }
        String message =
                "Backup %s was stored in %s, but BackupRepo %s now leads to %s. Point the BackupRepo back, and use a second one for the new place. If the files were moved there, remove the Backup's annotation %s."
                        .formatted(
                                backup.name(), Text.shorten(recorded, 300), Meta.name(repo), current, Labels.STORED_AT);
        return Optional.of(Reason.BackupUnusable.because(message));
    }
}
