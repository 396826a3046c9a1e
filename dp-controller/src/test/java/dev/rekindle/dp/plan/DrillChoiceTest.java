package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.assertRefused;
import static dev.rekindle.dp.plan.Given.at;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.bus.internal.DrillQuestions;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.drill.DrillPlan;
import dev.rekindle.api.drill.RestoreDrill;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.dp.plan.internal.DrillChoice;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which data a drill's run gets. */
class DrillChoiceTest {
    private final Given given = new Given();

    private Verdict<DrillPlan> choose(String spec, long draw) {
        RestoreDrill drill = Json.readYaml(
                "{metadata: {name: d, namespace: prod}, spec: {backup: {policyName: policy}, %s}}".formatted(spec),
                RestoreDrill.class);
        return new DrillChoice(
                        new BackupCatalog(given.library()),
                        new DrillQuestions.PlanQuestion(new Waiter("drill", ObjectKey.of(drill)), drill, "run", draw),
                        at(90))
                .ofPolicy();
    }

    @Test
    void theDrawsCoverEverySecondOfTheWindowsOnceAndEachPlans() {
        given.log("old-log", "Completed", 0, 11);
        given.backup("old-base", "Full", 10, "");
        given.log("log", "Running", 20, 32);
        given.backup("base", "Full", 30, "");
        given.backup("later-base", "Full", 31, "");

        List<DrillPlan> plans = LongStream.range(0, 182)
                .mapToObj(draw -> value(choose("point: Random", draw)))
                .toList();

        assertThat(plans)
                .extracting(DrillPlan::point)
                .containsExactlyElementsOf(Stream.concat(
                                LongStream.rangeClosed(0, 60).mapToObj(at(10)::plusSeconds),
                                LongStream.rangeClosed(0, 120).mapToObj(at(30)::plusSeconds))
                        .toList());
        assertThat(plans)
                .allSatisfy(plan -> value(given.plan(
                        plan.backup().name(),
                        "",
                        "restoreTime: '%s', %s".formatted(plan.restoreTime(), Given.ONE_CLAIM))));
        assertThat(plans)
                .extracting(DrillPlan::dataAgeSeconds)
                .as("the age of the newest data, whatever is drawn")
                .containsOnly(58 * 60L);
    }

    @Test
    void withoutAWindowABackupIsDrawn() {
        given.backup("first", "Full", 0, "");
        given.backup("second", "Full", 10, "totalSize: 1Gi");

        assertThat(value(choose("point: Random", 2)).backup().name()).isEqualTo("first");
        DrillPlan newest = value(choose("", 2));
        assertThat(newest.backup().name()).isEqualTo("second");
        assertThat(newest.mounts()).containsExactly(Map.entry("run-data", "/data"));
        assertThat(newest.claims()
                        .get(0)
                        .volumeClaimSpec()
                        .getResources()
                        .getRequests()
                        .get("storage"))
                .hasToString("6Gi");
    }

    @Test
    void aDumpDoesNotStandInForFilesThatCannotBeRestored() {
        given.backup("files", "Full", 0, "phase: Failed");
        given.dump("dump", 10);

        assertRefused(choose("", 0), Reason.NothingToRestore, "Backup dump fills no volume");
    }
}
