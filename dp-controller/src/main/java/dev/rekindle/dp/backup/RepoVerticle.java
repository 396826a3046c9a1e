package dev.rekindle.dp.backup;

import dev.rekindle.dp.backup.plan.Repositories;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import io.smallrye.mutiny.Uni;

/** Makes a claim-backed BackupRepo Ready, and says why any other is not. */
public final class RepoVerticle extends ControllerVerticle {

    public RepoVerticle(Kube kube) {
        super(kube, "repo", Kind.BACKUP_REPO);
    }

    @Override
    protected Uni<Next> reconcile(Pass pass) {
        return pass.api()
                .get(Kind.BACKUP_REPO, pass.waiter().key())
                .chain(found -> found.map(repo -> Records.saveStatus(
                                        pass, Kind.BACKUP_REPO, repo, Repositories.state(repo, pass.now()))
                                .replaceWithVoid())
                        .orElseGet(Async::done))
                .replaceWith(Next.ON_CHANGE);
    }
}
