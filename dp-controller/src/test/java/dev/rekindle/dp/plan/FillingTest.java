package dev.rekindle.dp.plan;

import static dev.rekindle.api.restore.RestoreAction.State.Completed;
import static dev.rekindle.api.restore.RestoreAction.State.Failed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreStatus;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FillingTest {
    private static List<String> unfinished(PlannedRestore run) {
        return Filling.unfinished(run.plan, run.restore.status()).stream()
                .map(RestorePlan.PlannedClaim::name)
                .toList();
    }

    @Test
    void aClaimIsFinishedByItsOwnJobAndASharedClaimByEveryJob() {
        String shared =
                "volumeClaims: [{metadata: {name: shared}, mountPath: /shared, volumeClaimSpec: {}}], volumeClaimsTemplate";
        PlannedRestore run = new PlannedRestore(
                "prepareData: SCRIPT", "", Given.template(0, 2, "", "null").replace("volumeClaimsTemplate", shared));

        assertThat(unfinished(run)).containsExactly("shared", "data-db-0", "data-db-1");
        assertThat(unfinished(run.job("prepareData-0", 0, Failed).job("prepareData-0", 1, Completed)))
                .containsExactly("shared", "data-db-0");
        assertThat(unfinished(run.job("prepareData-0", 0, Completed))).isEmpty();
    }

    @Test
    void aClaimThatHoldsOnlyTheBaseBackupIsUnfinished() {
        Given given = new Given();
        given.backup("base", "Full", 10, "");
        given.log();
        RestorePlan plan =
                Given.value(given.plan("log", "", Given.ONE_CLAIM + ", restoreTime: '%s'".formatted(Given.at(30))));
        String baseDone = "actions: {prepareData: [{name: prepareData-0, index: 0, status: Completed}]}";

        assertThat(Filling.unfinished(plan, Json.readYaml(baseDone, RestoreStatus.class)))
                .hasSize(1);
        assertThat(Filling.unfinished(plan, Json.readYaml(baseDone.replace("Data-0", "Data-1"), RestoreStatus.class)))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            a running Pod                        | Running   | -5 | other         | data  | true
            a Pod that came and went meanwhile   | Succeeded | 5  | other         | data  | true
            a Pod that had ended before          | Succeeded | -5 | other         | data  | false
            the Restore's own Pod                | Running   | 5  | 01234567-89ab | data  | false
            a Pod that mounts another claim      | Running   | 5  | other         | logs  | false
            """)
    void anotherPodOnAnUnfinishedClaimMakesItUntrustworthy(
            String what, String phase, int createdAtMinute, String restoreUid, String claim, boolean intrudes) {
        Restore restore = new PlannedRestore("prepareData: SCRIPT", "", Given.ONE_CLAIM).restore;
        Pod pod = Json.readYaml("""
                metadata: {name: db-0, creationTimestamp: '%s', labels: {rekindle.dev/restore-uid: %s}}
                spec: {volumes: [{persistentVolumeClaim: {claimName: %s}}]}
                status: {phase: %s}
                """.formatted(Given.at(createdAtMinute), restoreUid, claim, phase), Pod.class);

        Optional<Problem> problem = Filling.intrusion(restore, List.of("data"), List.of(pod));

        assertThat(problem.map(Problem::reason))
                .as(what)
                .isEqualTo(intrudes ? Optional.of(Reason.ClaimInUse) : Optional.empty());
        problem.ifPresent(
                found -> assertThat(found.message()).contains("Pod db-0 mounted claim data while it was half filled"));
    }

    @Test
    void aClaimThatWasReplacedOrIsBeingDeletedIsNotTheSame() {
        PersistentVolumeClaim claim = Json.readYaml("metadata: {uid: first}", PersistentVolumeClaim.class);
        assertThat(Filling.isSame(claim, "first")).isTrue();
        assertThat(Filling.isSame(claim, "second")).isFalse();

        claim.getMetadata().setDeletionTimestamp(Given.NOON.toString());
        assertThat(Filling.isSame(claim, "first")).isFalse();
    }
}
