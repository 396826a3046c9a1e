package dev.rekindle.dispatch;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.bus.internal.RollbackQuestions;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.model.JobImages;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.List;

/**
 * Creates and releases restore Jobs on the Restore controller's orders. Nothing else creates a restore Job. It also
 * runs the Job that checks the roles after a Rollback, and the Jobs of a drill. The verticle keeps no state between two orders.
 */
public final class DispatchVerticle extends VerticleBase {
    private final Kube kube;
    private final JobImages images;

    public DispatchVerticle(Kube kube, JobImages images) {
        this.kube = kube;
        this.images = images;
    }

    @Override
    public Future<?> start() {
        return Future.all(
                kube.bus().answer(Address.CREATE_JOBS, this::create),
                kube.bus().answer(Address.RELEASE_JOBS, this::release),
                kube.bus().answer(RollbackQuestions.CHECK_ROLES, this::checkRoles),
                kube.bus().answer(DrillQuestions.RUN_JOB, this::runDrillJob));
    }

    private Uni<Verdict<List<RestoreAction>>> create(StepOrder order) {
        return new Dispatch(kube.passFor(order.waiter()), order, images)
                .create()
                .verdict();
    }

    private Uni<Verdict<List<String>>> release(StepOrder order) {
        return new JobRelease(kube.passFor(order.waiter()), order, images).run().verdict();
    }

    private Uni<Verdict<Boolean>> checkRoles(RollbackQuestions.RoleCheck order) {
        return new RoleCheck(kube.passFor(order.waiter()), order, images).run().verdict();
    }

    private Uni<Verdict<DrillQuestions.JobEnd>> runDrillJob(DrillQuestions.JobOrder order) {
        return new DrillJobRunner(kube.passFor(order.waiter()), order, images)
                .run()
                .verdict();
    }
}
