package dev.rekindle.faults;

import dev.rekindle.api.bus.Address;
import dev.rekindle.kube.Loop;
import dev.rekindle.kube.control.Bus;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** The bus on a loop of the test's. Wake-ups go in the order of their names, since the order of a hash set cannot be replayed. */
final class LocalBus implements Bus {
    private final Loop loop;
    private final Map<String, Function<Object, Uni<?>>> responders = new HashMap<>();
    private final Map<String, Consumer<Object>> listeners = new HashMap<>();
    private final TreeMap<String, Runnable> told = new TreeMap<>();

    LocalBus(Loop loop) {
        this.loop = loop;
    }

    @Override
    @SuppressWarnings("unchecked") // The address fixes the types.
    public <Q, A> Uni<A> ask(Address<Q, A> address, Q question) {
        return Uni.createFrom()
                .deferred(() -> (Uni<A>) responders.get(address.name()).apply(question));
    }

    @Override
    @SuppressWarnings("unchecked")
    public <Q, A> Future<Void> answer(Address<Q, A> address, Function<Q, Uni<A>> responder) {
        responders.put(address.name(), question -> responder.apply((Q) question));
        return Future.succeededFuture();
    }

    @Override
    public <Q> void tell(Address<Q, Void> address, Q message) {
        if (told.put(
                        address.name() + message,
                        () -> listeners.get(address.name()).accept(message))
                == null) {
            loop.soon(() -> told.pollFirstEntry().getValue().run());
        }
    }

    @Override
    @SuppressWarnings("unchecked")
    public <Q> Future<Void> listen(Address<Q, Void> address, Consumer<Q> listener) {
        listeners.put(address.name(), message -> listener.accept((Q) message));
        return Future.succeededFuture();
    }
}
