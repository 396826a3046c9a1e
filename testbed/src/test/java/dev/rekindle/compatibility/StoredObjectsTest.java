package dev.rekindle.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.dispatch.render.RestoreJobs;
import dev.rekindle.dp.backup.plan.Task;
import dev.rekindle.dp.plan.Source;
import dev.rekindle.dp.plan.WantedClaim;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.plan.ScaleOutPlanner;
import dev.rekindle.ops.plan.StatefulSetWorkload;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Objects as the released operator stored them. Today's code must read them whole, and arrive at the same names and digests. */
class StoredObjectsTest {
    private static final JsonNode STORED = Json.MAPPER.readTree(Release.FIRST.file("stored-objects.json"));

    private static Stream<JsonNode> raw(Kind<?> kind) {
        List<JsonNode> objects = STORED.valueStream()
                .filter(object -> object.path("kind").asString().equals(kind.name()))
                .toList();
        assertThat(objects).as("stored objects of kind " + kind.name()).isNotEmpty();
        return objects.stream();
    }

    private static <T extends HasMetadata> List<T> all(Kind<T> kind) {
        return raw(kind).map(object -> Json.convert(object, kind.type())).toList();
    }

    private static ActionSet actionSet(String name) {
        return all(Kind.ACTION_SET).stream()
                .filter(set -> set.name().equals(name))
                .findAny()
                .orElseThrow();
    }

    @Test
    void everyStatusOpensWhole() {
        for (Kind<?> kind : List.of(
                Kind.RESTORE,
                Kind.OPS_REQUEST,
                Kind.BACKUP,
                Kind.BACKUP_SCHEDULE,
                Kind.BACKUP_REPO,
                Kind.BACKUP_POLICY)) {
            raw(kind)
                    .forEach(stored -> assertThat(Json.MAPPER
                                    .readTree(Json.write(Json.convert(stored, kind.type())))
                                    .path("status"))
                            .isEqualTo(stored.path("status")));
        }
    }

    @Test
    void aRestoreGetsTheSameClaimsJobsAndScriptDigests() {
        assertThat(all(Kind.RESTORE)).allSatisfy(restore -> {
            RestorePlan plan = restore.status().plan();
            assertThat(WantedClaim.of(restore.getSpec()))
                    .extracting(WantedClaim::name)
                    .containsExactlyElementsOf(plan.claims().stream()
                            .map(RestorePlan.PlannedClaim::name)
                            .toList());
            assertThat(restore.status().allActions()).isNotEmpty();
            for (PlanStep step : plan.steps()) {
                assertThat(Source.digest(actionSet(step.actionSetName()))).isEqualTo(step.actionSetDigest());
                for (RestoreAction action : restore.status().actionsOf(step)) {
                    StepOrder.Slot slot = new StepOrder.Slot(action.index(), null, List.of(), action.target());
                    assertThat(new RestoreJobs(new StepOrder(null, restore, step, null, List.of(slot)), slot, null)
                                    .name())
                            .isEqualTo(action.jobName());
                }
            }
        });
    }

    @Test
    void aScaleOutFindsItsWorkloadUnchangedAndGetsTheSameRestores() {
        OpsRequest request = all(Kind.OPS_REQUEST).stream()
                .filter(stored -> stored.getSpec().statefulSetName() != null)
                .findAny()
                .orElseThrow();
        ScaleOutPlan plan = request.status().plan();
        ScaleOutPlanner planner = new ScaleOutPlanner(
                request, new StatefulSetWorkload(all(Kind.STATEFUL_SET).get(0)));

        Verdict<List<Restore>> restores = planner.stillHolds(plan).map(growths -> planner.restores(plan, growths));

        assertThat(restores.obstacle()).isEmpty();
        assertThat(((Verdict.Go<List<Restore>>) restores).value())
                .isNotEmpty()
                .allSatisfy(planned -> assertThat(all(Kind.RESTORE))
                        .filteredOn(stored -> Meta.name(stored).equals(Meta.name(planned)))
                        .singleElement()
                        .satisfies(stored -> assertThat(WantedClaim.of(planned.getSpec()))
                                .isEqualTo(WantedClaim.of(stored.getSpec()))));
    }

    @Test
    void aBackupGetsTheSameStepsAndJobs() {
        Backup backup = all(Kind.BACKUP).stream()
                .filter(stored -> stored.name().equals("nightly"))
                .findAny()
                .orElseThrow();

        assertThat(Task.of(
                        backup.status(),
                        actionSet(backup.status().backupMethod().actionSetName())))
                .extracting(task -> task.name() + " " + task.jobName(backup))
                .containsExactlyElementsOf(backup.status().actions().stream()
                        .map(action -> action.name() + " " + action.objectRef().getName())
                        .toList());
    }
}
