package dev.rekindle.dispatch;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.model.JobImages;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Creates and releases restore Jobs on the Restore verticle's orders. It keeps nothing between two of them. */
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
                kube.bus().answer(Address.CREATE_JOBS, order -> dispatch(order).create()),
                kube.bus().answer(Address.RELEASE_JOBS, order -> dispatch(order).release()));
    }

    private Dispatch dispatch(StepOrder order) {
        return new Dispatch(kube.passFor(order.waiter()), order, images);
    }
}
