package dev.rekindle.ops.internal.drill;

import dev.rekindle.api.drill.DrillStatus;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.ControllerVerticle;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.internal.Lifecycle;
import io.smallrye.mutiny.Uni;

/** The controller of RestoreDrills. {@link DrillReconciler} says what a pass does. */
public final class DrillVerticle extends ControllerVerticle {
    private final Lifecycle<RestoreDrill, DrillStatus> lifecycle;

    /** At most so many runs are under way at once. */
    public DrillVerticle(Kube kube, int limit) {
        super(kube, "drill", Kind.DRILL);
        this.lifecycle = new Lifecycle<>(new DrillReconciler(limit));
    }

    @Override
    protected Uni<Next> reconcile(Pass pass) {
        return lifecycle.run(pass);
    }
}
