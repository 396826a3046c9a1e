package dev.rekindle.faults;

import static java.util.Comparator.comparing;

import dev.rekindle.dispatch.DispatchVerticle;
import dev.rekindle.dp.backup.Rival;
import dev.rekindle.dp.backup.Standalone;
import dev.rekindle.dp.restore.RestoreVerticle;
import dev.rekindle.kube.Channel;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Loop;
import dev.rekindle.kube.Throttle;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Leadership;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.watch.WatchSpec;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.OpsVerticle;
import dev.rekindle.ops.internal.drill.DrillVerticle;
import dev.rekindle.ops.internal.populate.PopulatorVerticles;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** One operator process: the real controllers, queues and watches, whose calls wait until the schedule takes them. */
final class Replica implements Channel, Loop {
    private static final JobImages IMAGES = new JobImages("datasafed", "kubectl");
    /** Made once, since {@link Decoded} tells two ways of trimming apart by their identity. */
    private static final List<WatchSpec<?>> WATCHED = Watched.all();

    private static final List<WatchSpec<?>> WATCHED_ALONE = Watched.standalone();

    private final String name;
    private final MemoryApi api;
    private final Time time;
    private final Runnable onEvent;
    private final List<Step.Call> calls = new ArrayList<>();
    private final List<Step.Watch> watches = new ArrayList<>();
    private final List<Runnable> connections = new ArrayList<>();
    private boolean serving;
    private boolean dead;

    Replica(String name, MemoryApi api, Time time, Runnable onEvent) {
        this.name = name;
        this.api = api;
        this.time = time;
        this.onEvent = onEvent;
    }

    /** Its first lists are answered at once. A process that fails before it serves has done nothing. */
    void start(boolean standalone, Channel channel) {
        KubeApi through = new KubeApi(new Throttle(channel, this), Decoded.ONCE);
        Watches caches = new Watches(through, Set.of(), standalone ? WATCHED_ALONE : WATCHED);
        Kube kube = Kube.assemble(new LocalBus(this), through, caches, time, Leadership.uncontested());
        caches.startOn(this);
        serving = true;
        new DispatchVerticle(kube, IMAGES).start();
        new RestoreVerticle(kube).startOn(this);
        new OpsVerticle(kube, Optional.of(AccountKey.parse(Flow.NAMESPACE + "/key"))).startOn(this);
        PopulatorVerticles.of(kube, Optional.empty()).forEach(verticle -> verticle.startOn(this));
        new DrillVerticle(kube, 1).startOn(this);
        if (standalone) {
            Standalone.verticles(kube, Rival.of(through, time), IMAGES, Flow.NAMESPACE, 1)
                    .forEach(verticle -> verticle.startOn(this));
        }
    }

    void kill() {
        dead = true;
        connections.forEach(Runnable::run);
    }

    void offer(List<Step> steps) {
        calls.sort(comparing(Step.Call::path).thenComparing(Step.Call::method));
        steps.addAll(calls);
        for (Step.Watch watch : watches) {
            if (!watch.stalled && !watch.lines.isEmpty()) {
                steps.add(watch);
            }
        }
    }

    @Override
    public Runnable schedule(Duration delay, Runnable task) {
        return time.after(delay.toMillis(), () -> {
            if (!dead) {
                task.run();
            }
        });
    }

    @Override
    public Uni<String> send(String method, String path, Object body) {
        if (!serving) {
            return api.send(method, path, body);
        }
        if (path.endsWith("/events")) {
            // Nothing waits for an Event, so it is counted and no more.
            onEvent.run();
            return Uni.createFrom().item("{}");
        }
        return Uni.createFrom().emitter(reply -> calls.add(new Step.Call(this, method, path, body, reply)));
    }

    /** A call that was sent arrives, even if its caller has stopped waiting for it. */
    void taken(Step.Call call) {
        calls.removeIf(waiting -> waiting == call);
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return Uni.createFrom().emitter(end -> {
            Step.Watch watch = new Step.Watch(name + " hears of " + path.substring(0, path.indexOf('?')), onLine, end);
            Runnable close = api.watch(path, watch.lines::add);
            watches.add(watch);
            connections.add(close);
            end.onTermination(() -> {
                watches.remove(watch);
                close.run();
            });
        });
    }

    @Override
    public String toString() {
        return name;
    }
}
