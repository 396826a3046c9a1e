package dev.rekindle.faults;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.rekindle.kube.Channel;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

/** The real controllers through every flow, with a fault at every step. See docs/reliability.md. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class FaultsTest {
    /** A fixed sample of this size is drawn from every single fault and the mixes. */
    private static final int SAMPLE = 5000;

    private static final int FEWEST_MIXES = 4000;

    private static final int SCHEDULES = Integer.getInteger("rekindle.schedules", SAMPLE);
    private static final String FLOWS = System.getProperty("rekindle.flows", ".*");
    private static final BiFunction<Channel, MemoryApi, Channel> SOUND = (channel, api) -> channel;

    private final Logger log = (Logger) LoggerFactory.getLogger("dev.rekindle");
    private final Level level = log.getLevel();
    private final ListAppender<ILoggingEvent> errors = new ListAppender<>();
    private final AtomicInteger finished = new AtomicInteger();

    @BeforeEach
    void hearOnlyErrors() {
        log.setLevel(Level.ERROR);
        errors.start();
        log.addAppender(errors);
    }

    @AfterEach
    void theOperatorFoundNoFaultInItself() {
        log.setLevel(level);
        log.detachAppender(errors);
        assertThat(errors.list).isEmpty();
        assertThat(Decoded.ONCE.changed()).isEmpty();
    }

    private static Simulation withoutFaults(Flow flow, BiFunction<Channel, MemoryApi, Channel> wiring) {
        return new Simulation(new Schedule(flow, 1, List.of()), wiring).run();
    }

    private static Stream<Schedule> oneFaultAtEachStep(Flow flow, Simulation clean) {
        return clean.possible().stream().map(strike -> new Schedule(flow, 1, List.of(strike)));
    }

    private static Stream<String> violation(Schedule schedule, BiFunction<Channel, MemoryApi, Channel> wiring) {
        try {
            new Simulation(schedule, wiring).run();
            return Stream.empty();
        } catch (RuntimeException broken) {
            return Stream.of("-Drekindle.schedule=" + schedule + "  " + broken);
        }
    }

    @Test
    void everyPromiseHoldsUnderSingleFaultsAndUnderMixesOfThem() {
        List<Flow> flows = Stream.of(Flow.values())
                .filter(flow -> flow.name().matches(FLOWS))
                .toList();
        List<Simulation> clean =
                flows.stream().map(flow -> withoutFaults(flow, SOUND)).toList();
        List<Schedule> schedules = new ArrayList<>();
        flows.forEach(
                flow -> oneFaultAtEachStep(flow, clean.get(flows.indexOf(flow))).forEach(schedules::add));
        int single = schedules.size();
        assertThat(schedules.stream()
                        .map(schedule -> schedule.faults().get(0).fault())
                        .distinct())
                .containsAll(flows.size() == Flow.values().length ? List.of(Fault.values()) : List.of());
        for (int seed = 0; seed < Math.max(SCHEDULES - single, FEWEST_MIXES); seed++) {
            int flow = seed % flows.size();
            schedules.add(Schedule.mixed(flows.get(flow), seed, clean.get(flow).steps()));
        }
        System.out.printf(
                "Running %d of %d schedules with one fault and %d mixes%n",
                SCHEDULES, single, schedules.size() - single);

        Collections.shuffle(schedules, new Random(0));

        assertThat(schedules.subList(0, SCHEDULES).parallelStream()
                        .flatMap(this::runAloud)
                        .toList())
                .isEmpty();
    }

    /** A long run shows each violation as it is found, and how far it has come. */
    private Stream<String> runAloud(Schedule schedule) {
        List<String> found = violation(schedule, SOUND).toList();
        found.forEach(System.out::println);
        int count = finished.incrementAndGet();
        if (count % SAMPLE == 0) {
            System.out.printf("%d schedules have run%n", count);
        }
        return found.stream();
    }

    /** Each of these once broke a rule in a long run. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SNAPSHOT:84666:CRASH_BEFORE_WRITE@1:DROPPED_EVENT@22:STALE_CACHE@18:REPLACED_CLAIM@8",
                "SCHEDULE:88520:REPLACED_POD@414:TOO_MANY_REQUESTS@419:LOST_REPLY@68:JOB_FAILS@355:STALE_CACHE@347:SECOND_LEADER@162",
                "SCHEDULE:149378:CRASH_BEFORE_WRITE@413:SECOND_LEADER@209:TOO_MANY_REQUESTS@107",
                "SHARDS:123511:CRASH_AFTER_WRITE@198:CRASH_BEFORE_WRITE@189:DROPPED_EVENT@35:REPLACED_RESTORE@268:SECOND_LEADER@156",
                "NEW_CLUSTER:42359:DROPPED_EVENT@189:SECOND_LEADER@51:CANCEL@158",
            })
    void aMixThatOnceFoundAFaultFindsNone(String schedule) {
        assertThat(violation(Schedule.parse(schedule), SOUND)).isEmpty();
    }

    /** Given -Drekindle.schedule, it prints each step of that one. */
    @Test
    void aScheduleReplaysFromItsText() {
        String given = System.getProperty("rekindle.schedule", "");
        Schedule schedule = given.isEmpty() ? Schedule.mixed(Flow.NEW_CLUSTER, 7, 200) : Schedule.parse(given);
        Simulation first = new Simulation(schedule, SOUND);
        try {
            first.run();
        } finally {
            System.out.print(given.isEmpty() ? "" : first.trace() + "\n");
        }

        assertThat(new Simulation(Schedule.parse(schedule.toString()), SOUND)
                        .run()
                        .trace())
                .isEqualTo(first.trace());
    }

    /** Each passes the run without faults, so it takes a fault to show it. */
    @ParameterizedTest
    @EnumSource
    void aPlantedBugIsCaught(Bug bug) {
        assertThat(firstBreach(
                        bug.rule,
                        bug.flow,
                        bug.shownBy,
                        withoutFaults(bug.flow, bug::plantedIn).possible(),
                        bug::plantedIn))
                .isPresent();
    }

    private static Optional<String> firstBreach(
            String rule,
            Flow flow,
            Fault fault,
            List<Schedule.Strike> strikes,
            BiFunction<Channel, MemoryApi, Channel> wiring) {
        return strikes.stream()
                .filter(strike -> strike.fault() == fault)
                .flatMap(strike -> violation(new Schedule(flow, 1, List.of(strike)), wiring))
                .filter(found -> found.contains(rule))
                .findFirst();
    }

    @ParameterizedTest
    @EnumSource
    void aBugInTheSourceIsCaught(SourceBug bug, @TempDir Path folder) throws IOException, ReflectiveOperationException {
        List<Integer> steps = withoutFaults(bug.flow, SOUND).possible().stream()
                .filter(strike -> strike.fault() == bug.shownBy)
                .map(Schedule.Strike::step)
                .toList();
        try (URLClassLoader faulty = bug.plantIn(folder)) {
            Method search = faulty.loadClass(FaultsTest.class.getName())
                    .getDeclaredMethod("searchFor", String.class, List.class);
            search.setAccessible(true);
            assertThat((Optional<?>) search.invoke(null, bug.name(), steps)).isPresent();
        }
    }

    /** This is called in the class loader that has the bug. */
    static Optional<String> searchFor(String name, List<Integer> steps) {
        SourceBug bug = SourceBug.valueOf(name);
        return firstBreach(
                bug.rule,
                bug.flow,
                bug.shownBy,
                steps.stream()
                        .map(step -> new Schedule.Strike(bug.shownBy, step))
                        .toList(),
                SOUND);
    }
}
