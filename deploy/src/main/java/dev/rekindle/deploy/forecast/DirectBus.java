package dev.rekindle.deploy.forecast;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.bus.Address;
import dev.rekindle.kube.control.Bus;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A bus on which a question is a plain call of its responder. A dry run has no passes to wake, so other messages are
 * dropped.
 */
final class DirectBus implements Bus {
    private final Map<Address<?, ?>, Function<?, ?>> responders = new HashMap<>();

    @SuppressWarnings("unchecked") // The address fixes the types of its responder.
    @Override
    public <Q, A> Uni<A> ask(Address<Q, A> address, Q question) {
        return ((Function<Q, Uni<A>>) requireNonNull(responders.get(address), address::name)).apply(question);
    }

    @Override
    public <Q, A> Future<Void> answer(Address<Q, A> address, Function<Q, Uni<A>> responder) {
        responders.put(address, responder);
        return Future.succeededFuture();
    }

    @Override
    public <Q> void tell(Address<Q, Void> address, Q message) {}

    @Override
    public <Q> Future<Void> listen(Address<Q, Void> address, Consumer<Q> listener) {
        return Future.succeededFuture();
    }
}
