package dev.rekindle.kube.control;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.Loop;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import org.jspecify.annotations.Nullable;

/** A verticle that is the controller of one kind. */
public abstract class ControllerVerticle extends VerticleBase {
    private final Kube kube;
    private final String name;
    private final Kind<?> kind;
    private @Nullable Controller controller;

    protected ControllerVerticle(Kube kube, String name, Kind<?> kind) {
        this.kube = kube;
        this.name = name;
        this.kind = kind;
    }

    protected final Kube kube() {
        return kube;
    }

    /**
     * Runs one pass for the object that the pass names, which may be gone. A pass that fails is tried again after a
     * delay.
     */
    @CheckReturnValue
    protected abstract Uni<Next> reconcile(Pass pass);

    /** Whether this object's next pass has low priority, because nobody is waiting for it. */
    protected boolean canWait(ObjectKey key) {
        return false;
    }

    /** Registers whatever the verticle answers on the event bus. */
    protected Future<?> answerRequests() {
        return Future.succeededFuture();
    }

    @Override
    public final Future<?> start() {
        return startOn(Loop.on(context));
    }

    /** Starts the controller on the loop, without deploying the verticle. */
    public final Future<?> startOn(Loop loop) {
        Controller started = new Controller(loop, kube, name, kind, this::reconcile, this::canWait);
        controller = started;
        return answerRequests().compose(answering -> started.start());
    }

    @Override
    public final Future<?> stop() {
        if (controller != null) {
            controller.stop();
        }
        return Future.succeededFuture();
    }
}
