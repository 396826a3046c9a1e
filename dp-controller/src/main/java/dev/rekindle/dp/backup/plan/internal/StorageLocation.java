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

/** Where a BackupRepo leads. A Backup records that, since the BackupRepo can be pointed elsewhere afterwards. */
public final class StorageLocation {
    private StorageLocation() {}

    /** From datasafed's configuration. It holds nothing that is secret, or that can change while the files stay. */
    public static String of(BackupRepo repo, String configuration) {
        if (repo.mounted()) {
            // A repository that has no status yet will get this name.
            return "claim " + Repositories.named(repo, "", List.of()).backupPVCName();
        }
        return "s3://" + option(configuration, "root").orElse("")
                + option(configuration, "endpoint")
                        .map(endpoint -> " at " + endpoint.replaceAll("^\\w+://|[^/]*@|/+$", ""))
                        .orElse("");
    }

    private static Optional<String> option(String configuration, String name) {
        return configuration
                .lines()
                .filter(line -> line.startsWith(name + " = "))
                .map(line -> line.substring(name.length() + 3))
                .findFirst();
    }

    /** The refusal to do anything for the Backup through a repository that now leads elsewhere. */
    public static Optional<Problem> moved(Backup backup, BackupRepo repo, String configuration) {
        String now = of(repo, configuration);
        return Meta.annotation(backup, Labels.STORED_AT)
                .filter(then -> !then.equals(now))
                .map(then -> Reason.BackupUnusable.because(
                        "Backup %s was stored in %s, but BackupRepo %s now leads to %s. Point the BackupRepo back, and use a second one for the new place. If the files were moved there, remove the Backup's annotation %s."
                                .formatted(
                                        backup.name(),
                                        Text.shorten(then, 300),
                                        Meta.name(repo),
                                        now,
                                        Labels.STORED_AT)));
    }
}
