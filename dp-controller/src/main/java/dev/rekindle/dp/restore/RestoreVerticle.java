package dev.rekindle.dp.restore;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.dp.restore.internal.BackupQuestions;
import dev.rekindle.dp.restore.internal.RestoreReconciler;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Lifecycle;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;

/**
 * The controller of Restores. {@link RestoreReconciler} says what a pass does. The verticle also answers the OpsRequest
 * controller's questions about Backups.
 */
public final class RestoreVerticle extends ControllerVerticle {
    private final Lifecycle<Restore, RestoreStatus> lifecycle = new Lifecycle<>(new RestoreReconciler());

    public RestoreVerticle(Kube kube) {
        super(kube, Waiter.RESTORE, Kind.RESTORE);
    }

    @Override
    protected Future<?> answerRequests() {
        return BackupQuestions.answer(kube());
    }

    @Override
    protected Uni<Next> reconcile(Pass pass) {
        return lifecycle.run(pass);
    }

    @Override
    protected boolean canWait(ObjectKey key) {
        return RestoreReconciler.hasLowPriority(kube().passFor(new Waiter(Waiter.RESTORE, key)));
    }
}
