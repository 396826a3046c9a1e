package dev.rekindle.system.rollback;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.RollbackPlan;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.Rig;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What must not go wrong in a Rollback, against Kubernetes' real StatefulSet, volume and quota controllers. */
class RollbackSafetyNodeIT {
    private static final String FROM_BACKUP = "fromBackup: {name: nightly}";
    private static final String DELETES_CLAIMS =
            "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete},";

    @RegisterExtension
    final FilesRig rig = new FilesRig();

    @Test
    void replicasThatAreRaisedAgainAndAgainCostNoVolumeAndStartNoPodOnTheWrongOne() {
        rig.start(2, DELETES_CLAIMS + " podManagementPolicy: Parallel,", "restored", "data");
        List<String> old = List.of(rig.volumeOf("data-db-0"), rig.volumeOf("data-db-1"));
        rig.space.patch(
                Kind.CLAIM,
                "data-db-0",
                "metadata: {labels: {team: shop}, annotations: {helm.sh/resource-policy: keep}}");
        rig.rollBack("back", FROM_BACKUP);
        rig.awaitStage("back", RollbackPlan.Stage.Stopping);
        OpsRequest ended = rig.space.until("the request to end", () -> {
            rig.space.patch(Kind.STATEFUL_SET, "db", "spec: {replicas: 2}");
            return rig.space
                    .find(Kind.OPS_REQUEST, "back")
                    .filter(request -> request.status().ended());
        });

        assertThat(ended.status().phase())
                .as(Rig.ready(ended.status().conditions()).getMessage())
                .isEqualTo(OpsPhase.Succeed);
        assertThat(List.of(rig.content("db-0"), rig.content("db-1"))).containsOnly("restored");
        assertThat(rig.policyOf(rig.volumeOf("data-db-0"))).isEqualTo("Delete");
        assertThat(rig.space.get(Kind.CLAIM, "data-db-0").getMetadata().getLabels())
                .containsEntry("team", "shop");
        assertThat(rig.space.get(Kind.CLAIM, "data-db-0").getMetadata().getAnnotations())
                .containsEntry("helm.sh/resource-policy", "keep");
        List<String> setAside = ended.status().plan().rollback().setAsideClaims();
        assertThat(rig.rekindle("status", "back").text())
                .contains(setAside)
                .contains("kubectl delete pvc", "rollback: {undo: \"back\"}");
        assertThat(Rig.http(rig.operator.httpPort(), "/requests/" + rig.space.name() + "/back")
                        .body())
                .contains(setAside)
                .contains("kubectl delete pvc");

        rig.space.delete(Kind.OPS_REQUEST, "back");
        rig.space.delete(Kind.STATEFUL_SET, "db");
        rig.awaitGone(Kind.CLAIM, "data-db-1");
        assertThat(setAside.stream().map(rig::volumeOf)).isEqualTo(old);
        assertThat(old.stream().map(rig::policyOf)).containsOnly("Retain");
        assertThat(rig.space.get(Kind.CLAIM, setAside.get(1)).getMetadata().getLabels())
                .doesNotContainKey("app");
        assertThat(rig.inClaim(setAside.get(1), "cat /claim/content")).isEqualTo("old-db-1");
    }

    @Test
    void aHeldRequestCanBeInspectedAndAnUndoOutlivesIt() {
        rig.start(2, "", "restored", "data");
        rig.space.patch(Kind.STATEFUL_SET, "db", "spec: {replicas: 1}");
        String pod = Meta.uid(rig.space.get(Kind.POD, "db-0"));
        rig.rollBack("back", FROM_BACKUP + ", holdBeforeSwitch: true");
        String staged = rig.awaitRequest("back", Reason.Held, "goes live")
                .status()
                .plan()
                .rollback()
                .stagedClaims()
                .get(0);
        assertThat(rig.inClaim(staged, "cat /claim/content; echo mended >/claim/content"))
                .isEqualTo("restored");
        rig.rollBack("queued", FROM_BACKUP);
        rig.awaitRequest("queued", Reason.Queued);
        rig.space.delete(Kind.OPS_REQUEST, "queued");

        rig.space.patch(Kind.OPS_REQUEST, "back", "spec: {rollback: {holdBeforeSwitch: false}}");
        rig.awaitRequest("back", Reason.ClaimInUse, "mounts claim " + staged, "is not stopped until");
        assertThat(rig.space.get(Kind.POD, "db-0"))
                .matches(Pods::available)
                .extracting(Meta::uid)
                .isEqualTo(pod);
        rig.space.list(Kind.POD).stream()
                .filter(Pods::ended)
                .forEach(ended -> rig.space.delete(Kind.POD, Meta.name(ended)));
        rig.awaitRequest("back", Reason.Completed, "data-db-1-aside-");
        assertThat(rig.content("db-0")).isEqualTo("mended");
        assertThat(rig.claims()).doesNotContain("data-db-1");

        rig.space.delete(Kind.OPS_REQUEST, "back");
        rig.rollBack("undo", "undo: back");
        rig.awaitRequest("undo", Reason.Completed);
        assertThat(rig.content("db-0")).isEqualTo("old-db-0");
        assertThat(rig.policyOf(rig.volumeOf("data-db-0"))).isEqualTo("Delete");
        assertThat(rig.inClaim("data-db-1", "cat /claim/content")).isEqualTo("old-db-1");
        rig.rollBack("twice", "undo: back");
        rig.awaitRequest("twice", Reason.NothingToUndo);
    }

    @Test
    void podsThatDoNotStartAreUndoneWithTheManifestThatTheRequestGivesAndKeptClaimsStay() {
        rig.start(1, DELETES_CLAIMS, "broken", "data", "logs");
        String logs = Meta.uid(rig.space.get(Kind.CLAIM, "logs-db-0"));
        rig.rollBack("uncovered", FROM_BACKUP);
        rig.awaitRequest("uncovered", Reason.ClaimNotCovered, "volume logs", "keepClaims");
        rig.rollBack("back", FROM_BACKUP + ", keepClaims: [logs]");
        rig.awaitStage("back", RollbackPlan.Stage.Starting);
        String message = Rig.ready(rig.awaitRequest("back", Reason.InstanceFailed, "exit code 7")
                        .status()
                        .conditions())
                .getMessage();

        rig.space.apply(message.substring(message.indexOf("apiVersion:")));
        rig.awaitRequest("undo-back", Reason.Completed);
        assertThat(rig.content("db-0")).isEqualTo("old-db-0");
        assertThat(rig.space.get(Kind.CLAIM, "logs-db-0"))
                .matches(claim -> !Meta.terminating(claim))
                .extracting(Meta::uid)
                .isEqualTo(logs);
    }

    @Test
    void whatIsRefusedOrCancelledBeforeTheSwitchLeavesTheDatabaseUntouched() {
        rig.start(1, "", "restored", "data");
        String pod = Meta.uid(rig.space.get(Kind.POD, "db-0"));
        rig.space.apply(
                "{apiVersion: v1, kind: ResourceQuota, metadata: {name: disks}, spec: {hard: {requests.storage: 1536Mi}}}");
        rig.space.await(
                Kind.QUOTA,
                "disks",
                quota -> quota.getStatus() != null
                        && !quota.getStatus().getUsed().isEmpty());
        rig.rollBack("no-room", FROM_BACKUP);
        rig.awaitRequest("no-room", Reason.QuotaExceeded, "at least 2Gi");

        rig.space.patch(Kind.QUOTA, "disks", "spec: {hard: {requests.storage: 2Gi}}");
        rig.space.await(
                Kind.QUOTA,
                "disks",
                quota -> quota.getStatus().getHard().toString().contains("2Gi"));
        rig.start("cannot-hand-over");
        rig.rollBack("no-right", FROM_BACKUP);
        rig.awaitRequest("no-right", Reason.AccessDenied, "operator.volumeHandover=true");
        assertThat(rig.claims()).containsExactly("data-db-0");

        rig.start();
        rig.rollBack("cancelled", FROM_BACKUP + ", holdBeforeSwitch: true");
        rig.awaitRequest("cancelled", Reason.Held);
        rig.space.patch(Kind.OPS_REQUEST, "cancelled", "spec: {cancel: true}");
        assertThat(rig.cleanUpOf("cancelled")).contains("The database is untouched", "Removed claims data-db-staged-");
        assertThat(rig.claims()).containsExactly("data-db-0");
        assertThat(rig.space.get(Kind.POD, "db-0"))
                .matches(Pods::available)
                .extracting(Meta::uid)
                .isEqualTo(pod);
        assertThat(rig.policyOf(rig.volumeOf("data-db-0"))).isEqualTo("Delete");

        rig.space.await(
                Kind.QUOTA,
                "disks",
                quota -> quota.getStatus().getUsed().toString().contains("1Gi"));
        rig.rollBack("just-fits", FROM_BACKUP);
        rig.awaitRequest("just-fits", Reason.Completed);
    }

    @Test
    void aRequestThatIsDeletedInTheSwitchFinishesItAndADeletedNamespaceLeavesEveryVolume() {
        rig.start(1, "", "restored", "data");
        String old = rig.volumeOf("data-db-0");
        rig.holdPod("db-0", true);
        rig.rollBack("deleted", FROM_BACKUP);
        rig.awaitRequest("deleted", Reason.Switching, "deleted claim data-db-0 to go");
        rig.pod("{name: latecomer}", "data-db-0");
        rig.space.delete(Kind.OPS_REQUEST, "deleted");
        rig.start();
        rig.holdPod("db-0", false);
        rig.awaitGone(Kind.OPS_REQUEST, "deleted");
        assertThat(rig.content("db-0")).isEqualTo("restored");
        assertThat(rig.claims().stream()
                        .filter(claim -> claim.contains("-aside-"))
                        .map(rig::volumeOf))
                .containsExactly(old);

        rig.space.all(Kind.POD).withName("latecomer").withGracePeriod(0).delete();
        rig.rollBack("deleted", FROM_BACKUP);
        rig.awaitRequest("deleted", Reason.NameTaken, "has run already");

        String restored = rig.volumeOf("data-db-0");
        rig.holdPod("db-0", true);
        rig.rollBack("undo", "undo: deleted");
        rig.awaitRequest("undo", Reason.Switching, "deleted claim data-db-0 to go");
        rig.shared.client.namespaces().withName(rig.space.name()).delete();

        rig.holdPod("db-0", false);
        rig.awaitGone(Kind.OPS_REQUEST, "undo");
        rig.awaitGone(Kind.CLAIM, "data-db-0");
        assertThat(Stream.of(old, restored).map(rig::policyOf)).containsOnly("Retain");
    }
}
