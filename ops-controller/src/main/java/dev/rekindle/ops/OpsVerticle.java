package dev.rekindle.ops;

import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Lifecycle;
import dev.rekindle.ops.internal.OpsRequestReconciler;
import io.smallrye.mutiny.Uni;
import java.util.Optional;

/** The controller of OpsRequests. {@link OpsRequestReconciler} says what a pass does. */
public final class OpsVerticle extends ControllerVerticle {
    private final Lifecycle<OpsRequest, OpsStatus> lifecycle;

    public OpsVerticle(Kube kube) {
        this(kube, Optional.empty());
    }

    public OpsVerticle(Kube kube, Optional<AccountKey> accountKey) {
        super(kube, Waiter.OPS, Kind.OPS_REQUEST);
        this.lifecycle = new Lifecycle<>(new OpsRequestReconciler(accountKey));
    }

    @Override
    protected Uni<Next> reconcile(Pass pass) {
        return lifecycle.run(pass);
    }
}
