package dev.rekindle.kube.control;

import dev.rekindle.api.bus.Address;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.function.Consumer;
import java.util.function.Function;

/** Typed messages within one process. */
public interface Bus {
    /** Over the Vert.x event bus. */
    static Bus on(Vertx vertx) {
        return new VertxBus(vertx);
    }

    /** Fails with the answering side's own exception, if it has one. */
    @CheckReturnValue
    <Q, A> Uni<A> ask(Address<Q, A> address, Q question);

    /** Answers on the calling verticle's context, until that is undeployed. */
    <Q, A> Future<Void> answer(Address<Q, A> address, Function<Q, Uni<A>> responder);

    <Q> void tell(Address<Q, Void> address, Q message);

    /** Listens on the calling verticle's context, until that is undeployed. */
    <Q> Future<Void> listen(Address<Q, Void> address, Consumer<Q> listener);
}
