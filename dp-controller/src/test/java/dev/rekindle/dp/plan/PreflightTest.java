package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.ONE_CLAIM;
import static dev.rekindle.dp.plan.Given.assertRefused;
import static dev.rekindle.dp.plan.Given.assertWaits;
import static dev.rekindle.dp.plan.Given.perPod;
import static dev.rekindle.dp.plan.Given.restore;
import static dev.rekindle.dp.plan.Given.template;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PreflightTest {
    private static final String SNAPSHOT =
            "backupMethod: {name: snap, snapshotVolumes: true}, actions: [{volumeSnapshots: [{name: snap-0, volumeName: data}]}]";
    private static final String OVERWRITE = ONE_CLAIM + ", overwriteExistingClaims: true";
    private static final String EXISTING = "claims: {data: {metadata: {name: data, uid: theirs}, spec: {}}}";

    private final Given given = new Given();

    private Verdict<RestorePlan> check(String selector, String spec, String destination) {
        Restore restore = restore("nightly", selector, spec);
        return given.draft(restore)
                .then(draft -> Preflight.check(
                        restore, draft, Json.readYaml("{" + destination + "}", Preflight.Destination.class)));
    }

    private static String mountedBy(String phase) {
        return ", pods: [{metadata: {name: db-0}, status: {phase: %s}, spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}}]"
                .formatted(phase);
    }

    @Test
    void d7AnExistingClaimIsWrittenOnlyWhenToldToAndNeverWhileMounted() {
        given.full("");
        assertRefused(check("", ONE_CLAIM, EXISTING), Reason.ClaimExists, "overwriteExistingClaims");
        assertRefused(check("", OVERWRITE, EXISTING + mountedBy("Running")), Reason.ClaimInUse, "Pod db-0");
        assertRefused(check("", ONE_CLAIM, "claims: {}" + mountedBy("Pending")), Reason.ClaimInUse, "Pod db-0");
        assertThat(value(check("", OVERWRITE, EXISTING + mountedBy("Succeeded")))
                        .claims()
                        .get(0)
                        .existingUid())
                .isEqualTo("theirs");
    }

    @Test
    void aShareThatIsKnownToBeLargerThanItsClaimIsRefused() {
        given.full("totalSize: 2Gi");
        assertRefused(check("", ONE_CLAIM, ""), Reason.ClaimTooSmall, "2147483648 bytes for claim data", "1073741824");
    }

    @Test
    void theSizeOfSeveralTargetsIsNotHeldAgainstOne() {
        given.full("""
                totalSize: 5Gi, target: null, targets: [{name: a, selectedTargetPods: [a-0]}, {name: b, selectedTargetPods: [b-0]}, {name: c, selectedTargetPods: [c-0]}],
                actions: [{targetPodName: a-0, totalSize: 500Mi}, {targetPodName: b-0, totalSize: 4Gi}]""");
        assertThat(check("a", ONE_CLAIM, "").obstacle()).isEmpty();
        assertThat(check("c", ONE_CLAIM, "").obstacle()).isEmpty();
        assertRefused(check("b", ONE_CLAIM, ""), Reason.ClaimTooSmall, "4294967296");
    }

    @Test
    void d16ASnapshotsStateIsNeverSwallowed() {
        given.full(SNAPSHOT);
        assertRefused(check("", ONE_CLAIM, ""), Reason.SnapshotUnusable, "snap-0 does not exist");
        assertRefused(
                check("", ONE_CLAIM, "snapshots: {snap-0: {error: {message: disk is gone}}}"),
                Reason.SnapshotUnusable,
                "disk is gone");
        assertWaits(check("", ONE_CLAIM, "snapshots: {snap-0: {}}"), Reason.SnapshotNotReady, "snap-0");
        assertRefused(
                check("", ONE_CLAIM, "snapshots: {snap-0: {readyToUse: true, restoreSize: 2Gi}}"),
                Reason.ClaimTooSmall,
                "data");
        assertRefused(check("", OVERWRITE, EXISTING), Reason.ClaimExists, "only a new claim");
        assertRefused(
                check("", ONE_CLAIM.replace("volumeSource: data", "volumeSource: wal"), ""),
                Reason.SnapshotUnusable,
                "volume \"wal\"");
    }

    @Test
    void eachClaimGetsTheSnapshotOfItsOwnSourcePod() {
        given.full(perPod("shop-db-1", "shop-db-0") + """
                , backupMethod: {name: snap, snapshotVolumes: true}, actions: [{targetPodName: shop-db-1, volumeSnapshots: [{name: of-1, volumeName: data}]},
                {targetPodName: shop-db-0, volumeSnapshots: [{name: of-0, volumeName: data}]}]""");
        assertThat(value(given.plan("nightly", "", template(0, 2, "", "{}"))).claims())
                .extracting(RestorePlan.PlannedClaim::snapshot)
                .containsExactly("of-0", "of-1");
    }

    @Test
    void aSnapshotCannotCrossNamespaces() {
        given.full(SNAPSHOT);
        Restore restore = restore("nightly", "", ONE_CLAIM);
        restore.getMetadata().setNamespace("dev");
        assertRefused(given.draft(restore), Reason.CrossNamespaceUnsupported, "Restore it in namespace prod");
    }

    @ParameterizedTest
    @ValueSource(strings = {"volumeName: old", "selector: {}", "storageClassName: ''"})
    void aClaimThatWouldBindAnExistingVolumeCannotComeFromASnapshot(String field) {
        given.full(SNAPSHOT);
        assertRefused(
                check(
                        "",
                        ONE_CLAIM.replace("{resources", "{" + field + ", resources"),
                        "snapshots: {snap-0: {readyToUse: true}}"),
                Reason.SnapshotUnusable,
                "existing volume");
    }

    @Test
    void overwritingWarnsThatOldFilesCanHideAnIdleScript() {
        given.full("");
        assertThat(value(check("", OVERWRITE, EXISTING)).warnings())
                .singleElement()
                .asString()
                .contains("data", "old files");
    }

    @Test
    void aClaimThatIsBeingDeletedIsAwaitedAndItsHoldersAreNamed() {
        given.full("");
        String deleting = EXISTING.replace("uid: theirs", "deletionTimestamp: now");

        assertWaits(check("", ONE_CLAIM, deleting), Reason.ClaimExists, "look at its finalizers");
        assertWaits(
                check("", ONE_CLAIM, deleting + mountedBy("Failed")), Reason.ClaimExists, "until Pod db-0 is deleted");
    }

    @Test
    void nobodyIsAdvisedToDeleteAClaimThatAPodIsUsing() {
        given.full("");
        Verdict<RestorePlan> refusal = check("", ONE_CLAIM, EXISTING + mountedBy("Running"));
        assertRefused(refusal, Reason.ClaimExists, "Pod db-0 is using it");
        assertThat(refusal.obstacle().orElseThrow().message()).doesNotContain("Delete");
    }
}
