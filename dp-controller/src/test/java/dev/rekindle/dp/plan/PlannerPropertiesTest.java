package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.ONE_CLAIM;
import static dev.rekindle.dp.plan.Given.assertRefused;
import static dev.rekindle.dp.plan.Given.at;
import static dev.rekindle.dp.plan.Given.perPod;
import static dev.rekindle.dp.plan.Given.restore;
import static dev.rekindle.dp.plan.Given.template;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.model.Names;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class PlannerPropertiesTest {

    private static Verdict<RestorePlan> planFrom(
            List<Integer> baseMinutes, Set<Integer> ordinals, int start, int minute, Random order) {
        Given given = new Given();
        List<String> pods = new ArrayList<>(
                ordinals.stream().map(ordinal -> "shop-db-" + ordinal).toList());
        Collections.shuffle(pods, order);
        List<String> targets = new ArrayList<>(List.of(
                "{name: a}", "{name: c}", perPod(pods.toArray(String[]::new)).replace("target: {", "{name: b, ")));
        Collections.shuffle(targets, order);
        String held = "target: null, targets: " + targets;
        given.backup("log", "Continuous", 0, held + ", timeRange: {start: '%s', end: '%s'}".formatted(at(0), at(10)));
        IntStream.range(0, baseMinutes.size())
                .forEach(index -> given.backup("base-" + index, "Full", baseMinutes.get(index), held));
        Collections.shuffle(given.backups, order);
        return given.plan("log", "b", template(start, 2, "", "{}") + ", restoreTime: '" + at(minute) + "'");
    }

    @Property(seed = "3", tries = 200)
    void listingOrderChangesNothing(
            @ForAll @Size(max = 6) List<@IntRange(min = -2, max = 10) Integer> bases,
            @ForAll @Size(min = 3, max = 4) Set<@IntRange(max = 4) Integer> ordinals,
            @ForAll @IntRange(max = 3) int start,
            @ForAll @IntRange(max = 11) int minute,
            @ForAll long seed) {
        assertThat(planFrom(bases, ordinals, start, minute, new Random(seed)))
                .isEqualTo(planFrom(bases, ordinals, start, minute, new Random(0)));
    }

    @Property(seed = "3", tries = 200)
    void theBaseIsTheLatestThatEndsWithinTheLogAndByTheTime(
            @ForAll @Size(max = 6) List<@IntRange(min = -2, max = 10) Integer> bases,
            @ForAll @IntRange(max = 10) int minute,
            @ForAll long seed) {
        Optional<Integer> expected =
                bases.stream().filter(end -> end >= 0 && end <= minute).max(Integer::compare);
        Optional<Integer> chosen = planFrom(bases, Set.of(0, 1), 0, minute, new Random(seed))
                .match(
                        plan -> Optional.of(
                                bases.get(Names.ordinal(plan.backups().get(0).name())
                                        .orElseThrow()
                                        .intValue())),
                        wait -> Optional.of(-99),
                        refusal -> Optional.empty());
        assertThat(chosen).isEqualTo(expected);
    }

    @Property(seed = "3", tries = 200)
    void aChainIsCompleteAndOrderedOrRefused(
            @ForAll @IntRange(min = 1, max = 12) int length, @ForAll @IntRange(max = 24) int lost, @ForAll long seed) {
        Given given = new Given();
        List<String> names = Stream.concat(
                        Stream.of("base"),
                        new Random(seed).ints(0, 1000).distinct().limit(length).mapToObj(n -> "inc-" + n))
                .toList();
        given.backup("base", "Full", 0, "");
        IntStream.rangeClosed(1, length).forEach(n -> given.incremental(names.get(n), n, names.get(n - 1)));
        given.incremental("side-branch", 1, "base");
        if (lost < length) {
            given.backups.remove(lost);
        }
        Collections.shuffle(given.backups, new Random(seed));

        Verdict<RestorePlan> plan = given.plan(names.get(length), "", ONE_CLAIM);
        if (lost < length) {
            assertRefused(plan, Reason.ChainBroken, names.get(lost) + " does not exist");
        } else {
            assertThat(value(plan).backups())
                    .extracting(RestorePlan.PinnedBackup::name)
                    .isEqualTo(names);
            assertThat(value(plan).steps())
                    .extracting(PlanStep::baseBackupName, PlanStep::ancestors)
                    .containsExactly(tuple("base", names.subList(1, length)));
        }
    }

    @Property(seed = "3", tries = 300)
    void everyClaimHasExactlyOneSourceWhichIsOfItsOrdinal(
            @ForAll @Size(min = 6, max = 12) Set<@IntRange(max = 12) Integer> ordinals,
            @ForAll @IntRange(max = 11) int start,
            @ForAll @IntRange(min = 1, max = 3) int replicas) {
        Given given = new Given();
        Backup backup = given.full(perPod(ordinals.stream()
                .flatMap(ordinal -> Stream.of("shop-db-big-" + ordinal, "shop-db-" + ordinal))
                .toArray(String[]::new)));
        Restore restore = restore("nightly", "", template(start, replicas, "", "{}"));
        List<Integer> wanted = IntStream.range(start, start + replicas).boxed().toList();

        Verdict<List<String>> writes = given.draft(restore)
                .map(draft -> Slots.forClaims(
                                restore,
                                new Move.Fill(
                                        draft.plan().steps().get(0),
                                        IntStream.range(0, replicas).boxed().toList()),
                                backup)
                        .stream()
                        .flatMap(slot ->
                                slot.mounts().stream().map(mount -> mount.claimName() + " < " + slot.sourcePod()))
                        .toList());
        if (ordinals.containsAll(wanted)) {
            assertThat(value(writes))
                    .isEqualTo(wanted.stream()
                            .map(ordinal -> "data-db-%d < shop-db-%d".formatted(ordinal, ordinal))
                            .toList());
        } else {
            assertRefused(writes, Reason.SourcePodUnresolved, "sourcePodName");
        }
    }
}
