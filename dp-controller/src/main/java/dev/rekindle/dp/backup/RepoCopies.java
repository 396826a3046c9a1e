package dev.rekindle.dp.backup;

import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.internal.RepositoryCopies;
import dev.rekindle.kube.control.Pass;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;

/**
 * Gives a namespace its access to a repository that {@code --standalone} runs.
 *
 * @deprecated The operator no longer uses it. It prepares a namespace's access itself, when a Backup or a Restore needs
 *     that.
 */
@Deprecated
public final class RepoCopies {
    private RepoCopies() {}

    /** Creates the claim or the Secret, and brings a Secret up to date. */
    @CheckReturnValue
    public static Uni<Verdict<BackupRepo>> ensure(Pass pass, BackupRepo repo) {
        return new RepositoryCopies(pass, repo).ensure().verdict();
    }
}
