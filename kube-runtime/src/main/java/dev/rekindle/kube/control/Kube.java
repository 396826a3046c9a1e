package dev.rekindle.kube.control;

import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.watch.Interests;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.kube.watch.Watches;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.vertx.core.Vertx;
import java.time.Clock;
import java.util.Set;

/** What the verticles of one operator share. It holds no state that a restart would miss. */
public record Kube(
        KubeApi api,
        Watches watches,
        Interests interests,
        Bus bus,
        Clock clock,
        CompositeMeterRegistry meters,
        Leadership leadership,
        EventQueue events) {

    /** Connects the parts, so that a change wakes whoever has read the thing that changed. */
    public static Kube assemble(Vertx vertx, KubeApi api, Set<String> namespaces, Clock clock) {
        return assemble(
                Bus.on(vertx), api, new Watches(api, namespaces, Watched.all()), clock, Leadership.uncontested());
    }

    public static Kube assemble(Bus bus, KubeApi api, Watches watches, Clock clock, Leadership leadership) {
        Kube kube = new Kube(
                api,
                watches,
                new Interests(),
                bus,
                clock,
                new CompositeMeterRegistry(),
                leadership,
                new EventQueue(api));
        kube.watches.listen((key, topics) -> kube.interests.in(topics).forEach(kube::wake));
        kube.watches.listenForLists(kind -> kube.interests.inAny(kind).forEach(kube::wake));
        return kube;
    }

    public void wake(Waiter waiter) {
        bus.tell(Address.wake(waiter.controller()), waiter.key());
    }

    public Pass passFor(Waiter waiter) {
        return new Pass(this, waiter, waiter.key().namespace());
    }
}
