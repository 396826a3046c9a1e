package dev.rekindle.faults;

import static java.util.stream.Collectors.joining;

import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Channel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** One schedule, run to its end on one thread. */
final class Simulation {
    private static final long STEP_MILLIS = 5;
    private static final long STALL_MILLIS = 30_000;
    /** Longer than any delay of the operator's. */
    private static final long QUIET_MILLIS = 70_000;

    private static final int MOST_STEPS = 5000;

    private final Schedule schedule;
    private final BiFunction<Channel, MemoryApi, Channel> wiring;
    private final SplittableRandom random;
    private final Time time = new Time();
    private final MemoryApi api = new MemoryApi(time);
    private final Shelves shelves = Shelves.of(api);
    private final World world;
    private final Databases databases;
    private final User user;
    private final Invariants invariants;
    private final VolumeInvariants volumeInvariants;
    private final DrillInvariants drillInvariants;
    private final BackupInvariants backupInvariants;
    private final List<Replica> replicas = new ArrayList<>();
    private final List<Schedule.Strike> armed;
    private final List<Fault> struck = new ArrayList<>();
    private final List<Object> trace = new ArrayList<>();
    private final List<Schedule.Strike> possible = new ArrayList<>();
    private int launched;
    private int steps;
    private long lastStir;
    private Replica writer;

    /** The wiring lies between each operator and its connection. */
    Simulation(Schedule schedule, BiFunction<Channel, MemoryApi, Channel> wiring) {
        this.schedule = schedule;
        this.wiring = wiring;
        random = new SplittableRandom(schedule.seed());
        armed = new ArrayList<>(schedule.faults());
        Ledger ledger = new Ledger(schedule.flow(), shelves);
        world = new World(api, shelves, ledger, end -> time.after(jobMillis(), end));
        databases = new Databases(shelves, world, ledger);
        user = new User(schedule.flow(), shelves, world, ledger);
        invariants = new Invariants(schedule.flow(), shelves, ledger);
        volumeInvariants = new VolumeInvariants(schedule.flow(), shelves, ledger);
        world.needsVolumes = schedule.flow().hasVolumes();
        if (world.needsVolumes) {
            api.listen(volumeInvariants::changed);
        }
        drillInvariants = new DrillInvariants(shelves, ledger);
        if (schedule.flow().isDrill()) {
            api.listen(drillInvariants::changed);
        }
        backupInvariants = new BackupInvariants(schedule.flow(), shelves);
        api.listen(change -> backupInvariants.changed(change, writer != null));
        api.listen(change -> {
            if (writer != null) {
                invariants.written(change, writer, replicas);
            }
        });
    }

    /** A Job may end before the operator has heard of its start. */
    private long jobMillis() {
        return random.nextBoolean() ? 0 : 2000;
    }

    /** Fails with a {@link Violation}. */
    Simulation run() {
        schedule.flow().given.forEach(this::give);
        for (List<Step> ready = offers(); !ready.isEmpty(); ready = offers()) {
            ((Step.Chore) ready.get(0)).work().run();
        }
        give(schedule.flow().request);
        launch();
        do {
            time.pass(0);
            for (List<Step> ready = offers(); !ready.isEmpty(); ready = offers()) {
                take(ready.get(random.nextInt(ready.size())));
                user.createNamesakes();
                time.pass(STEP_MILLIS);
                steps++;
                Violation.unless(steps < MOST_STEPS + stepsOfDisagreement(), "it never comes to rest", steps);
            }
        } while (time.skipToNextTimer(lastStir + QUIET_MILLIS));
        boolean harmless = struck.stream().allMatch(Fault::harmless);
        invariants.settled(harmless);
        drillInvariants.settled();
        backupInvariants.settled(harmless);
        if (world.needsVolumes) {
            volumeInvariants.settled(harmless);
        }
        return this;
    }

    /** For as long as the cache of one of two leaders stalls, the two may overwrite each other's report of progress. */
    private long stepsOfDisagreement() {
        return struck.contains(Fault.SECOND_LEADER)
                ? Collections.frequency(struck, Fault.STALE_CACHE) * STALL_MILLIS / STEP_MILLIS
                : 0;
    }

    private void give(ObjectNode object) {
        api.shelf(
                        object.path("apiVersion").asString(),
                        object.path("kind").asString().toLowerCase(Locale.ROOT).replaceFirst("y$", "ie") + "s")
                .create(object.deepCopy());
    }

    private List<Step> offers() {
        List<Step> ready = new ArrayList<>();
        replicas.forEach(replica -> replica.offer(ready));
        world.offer(ready);
        databases.offer(ready);
        if (world.needsVolumes) {
            new VolumeController(shelves).offer(ready);
        }
        user.offer(ready);
        return ready;
    }

    private void launch() {
        Replica replica = new Replica("operator " + ++launched, api, time, this::stir);
        replicas.add(replica);
        replica.start(schedule.flow().standalone(), wiring.apply(replica, api));
    }

    private void stir() {
        lastStir = time.elapsed();
    }

    private void take(Step step) {
        if (schedule.faults().isEmpty()) {
            Stream.of(Fault.values())
                    .filter(fault -> fits(fault, step))
                    .forEach(fault -> possible.add(new Schedule.Strike(fault, steps)));
        }
        for (Schedule.Strike strike : armed) {
            if (strike.step() <= steps && fits(strike.fault(), step)) {
                armed.remove(strike);
                struck.add(strike.fault());
                trace.add(strike.fault());
                stir();
                strike(strike.fault(), step);
                return;
            }
        }
        perform(step);
    }

    private boolean fits(Fault fault, Step step) {
        return switch (fault) {
            case CRASH_BEFORE_WRITE, CRASH_AFTER_WRITE, LOST_REPLY, CONFLICT ->
                step instanceof Step.Call call && call.writes();
            case TOO_MANY_REQUESTS, SERVER_ERROR -> step instanceof Step.Call;
            case STALE_CACHE, DROPPED_EVENT -> step instanceof Step.Watch;
            case SECOND_LEADER -> step instanceof Step.Call && !struck.contains(fault);
            case JOB_FAILS -> step instanceof Step.Chore chore && chore.what().equals(World.JOB_ENDS);
            // Only a call can see what the user did, so doing it between two other steps shows nothing new.
            default -> step instanceof Step.Call && user.action(fault).isPresent();
        };
    }

    private void strike(Fault fault, Step step) {
        switch (fault) {
            case CRASH_BEFORE_WRITE -> crash(((Step.Call) step).caller());
            case CRASH_AFTER_WRITE -> answer((Step.Call) step, answer -> crash(((Step.Call) step).caller()));
            case LOST_REPLY ->
                answer((Step.Call) step, answer -> ((Step.Call) step).reply().fail(new TimeoutException()));
            case CONFLICT -> deny((Step.Call) step, 409);
            case TOO_MANY_REQUESTS -> deny((Step.Call) step, 429);
            case SERVER_ERROR -> deny((Step.Call) step, 500);
            case STALE_CACHE -> {
                ((Step.Watch) step).stalled = true;
                time.after(STALL_MILLIS, () -> ((Step.Watch) step).stalled = false);
            }
            case DROPPED_EVENT -> {
                ((Step.Watch) step).onLine.accept(MemoryApi.event("ERROR", "{\"code\":410}"));
                ((Step.Watch) step).end.complete(null);
            }
            default -> {
                world.nextJobFails |= fault == Fault.JOB_FAILS;
                if (fault == Fault.SECOND_LEADER) {
                    launch();
                }
                user.action(fault).ifPresent(Runnable::run);
                perform(step);
            }
        }
    }

    private void crash(Replica replica) {
        replica.kill();
        replicas.remove(replica);
        time.after(random.nextBoolean() ? 0 : 5000, this::launch);
    }

    private void deny(Step.Call call, int code) {
        trace.add(call);
        call.caller().taken(call);
        call.reply().fail(ApiException.answering(call.method(), call.path(), code, "{}"));
    }

    private void perform(Step step) {
        if (step instanceof Step.Call call) {
            answer(call, Runnable::run);
            return;
        }
        trace.add(step);
        if (step instanceof Step.Watch watch) {
            watch.onLine.accept(watch.lines.remove());
        } else {
            stir();
            ((Step.Chore) step).work().run();
        }
    }

    /** Has the call take effect, and hands over what would deliver its answer. */
    private void answer(Step.Call call, Consumer<Runnable> delivery) {
        trace.add(call);
        call.caller().taken(call);
        if (call.writes()) {
            stir();
        }
        Runnable reply;
        writer = call.caller();
        try {
            String answer = api.answer(call.method(), call.path(), call.body());
            reply = () -> call.reply().complete(answer);
        } catch (ApiException refusal) {
            trace.add("  refused");
            reply = () -> call.reply().fail(refusal);
        }
        writer = null;
        delivery.accept(reply);
    }

    int steps() {
        return steps;
    }

    /** Each fault at each step that it fits, in a run that had none. */
    List<Schedule.Strike> possible() {
        return possible;
    }

    String trace() {
        return trace.stream().map(Object::toString).collect(joining("\n"));
    }
}
