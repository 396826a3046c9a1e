package dev.rekindle.system.backup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.deploy.Operator;
import dev.rekindle.deploy.Settings;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.BackupRig;
import dev.rekindle.system.rig.Rig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What keeps a Backup's files, and what must not. The test plays the Jobs. */
@Tag("own-crds")
@Isolated
class BackupHoldIT {
    private static final String UNREADABLE_TIME = "2026-03-05T12:00:00+25:00";

    @RegisterExtension
    final BackupRig rig = new BackupRig();

    private void awaitHeld(String... why) {
        rig.awaitWords("nightly", BackupStatus::deletionFailureReason, why);
    }

    private void assertItGoesWithItsFiles() {
        rig.succeed(rig.job("-delete-"));
        rig.awaitGone("nightly");
    }

    @Test
    void aQueuedRequestHoldsItsBackup() {
        rig.completeBackup("");
        rig.backup(rig.space, "other", ApiRig.PHYSICAL, "phase: Running");
        rig.statefulSet(0);
        rig.request(
                "ahead",
                "statefulSetName: db, horizontalScaling: [{scaleOut: {replicaChanges: 1, fromBackup: {name: other}}}]");
        rig.awaitRequest("ahead", Reason.BackupNotReady);
        rig.scaleOut("queued", 1, "");
        rig.awaitRequest("queued", Reason.Queued);

        rig.space.delete(Kind.BACKUP, "nightly");
        awaitHeld("OpsRequest " + rig.space.name() + "/queued");
        rig.space.patch(Kind.OPS_REQUEST, "ahead", "spec: {cancel: true}");

        rig.succeed(rig.job("-nightly-"));
        rig.arrive("queued", "db-1");
        rig.awaitEnd("queued", OpsPhase.Succeed, Reason.Completed);
        assertItGoesWithItsFiles();
    }

    @Test
    void aQueuedRequestWithoutConsentHoldsNothing() {
        rig.completeBackup("");
        rig.stop();
        for (String request : List.of("ahead", "queued")) {
            rig.other.apply(
                    "{apiVersion: rekindle.dev/v1alpha1, kind: OpsRequest, metadata: {name: %s}, spec: {type: Restore, clusterName: c, restore: {backupName: %s, backupNamespace: %s}}}"
                            .formatted(request, request.equals("queued") ? "nightly" : "slow", rig.space.name()));
        }
        rig.space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, spec: {backupPolicyName: policy, backupMethod: one}, metadata: {name: slow, annotations: {dataprotection.kubeblocks.io/skip-reconciliation: 'true', rekindle.dev/allow-restore-to: %s}}}"
                        .formatted(rig.other.name()));
        rig.start();
        rig.other.await(
                Kind.OPS_REQUEST,
                "queued",
                request ->
                        "Queued".equals(Rig.ready(request.status().conditions()).getReason()));

        rig.space.delete(Kind.BACKUP, "nightly");

        assertItGoesWithItsFiles();
    }

    @Test
    void aRetainedBackupWaitsForItsRestore() {
        rig.completeBackup("deletionPolicy: Retain");
        rig.restore("r", ApiRig.ONE_CLAIM);
        Job reading = rig.job("restore-");

        rig.space.delete(Kind.BACKUP, "nightly");
        awaitHeld("Restore " + rig.space.name() + "/r");
        rig.succeed(reading);

        rig.awaitRestore("r", Reason.Completed);
        rig.awaitGone("nightly");
        assertThat(rig.space.list(Kind.JOB)).noneMatch(job -> Meta.name(job).contains("-delete-"));
    }

    /** The state is that of a deletion which looked for readers just before the Restore was planned. */
    @Test
    void aBackupThatIsMarkedDeletingJustAfterPlanningIsHeld() {
        rig.completeBackup("");
        rig.restore("r", ApiRig.ONE_CLAIM);
        Job reading = rig.job("restore-");
        rig.stop();
        rig.space.delete(Kind.BACKUP, "nightly");
        rig.space.setStatus(Kind.BACKUP, "nightly", "phase: Deleting");
        rig.start();

        awaitHeld("Restore " + rig.space.name() + "/r");
        rig.awaitPhase(Backup.COMPLETED);
        rig.succeed(reading);

        rig.awaitRestore("r", Reason.Completed);
        assertItGoesWithItsFiles();
    }

    @Test
    void theLogIsKeptBackToTheBaseThatItsRetentionNeeds() {
        Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        for (int age : List.of(9, 2)) {
            rig.backup(
                    rig.space,
                    "days-" + age,
                    ApiRig.PHYSICAL,
                    "completionTimestamp: '%s'".formatted(now.minus(Duration.ofDays(age))));
        }
        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "spec: {backupType: Continuous}");
        rig.backUp("backupPolicyName: policy, backupMethod: one, retentionPeriod: 7d");
        rig.job("dp-backup");

        rig.space.setStatus(
                Kind.BACKUP,
                "nightly",
                "actions: [{name: dp-backup-0, phase: Running, timeRange: {start: '%s', end: '%s'}}], timeRange: {start: '%1$s', end: '%2$s'}"
                        .formatted(now.minus(Duration.ofDays(10)), now)
                        .transform(fields -> "{" + fields + "}"));

        rig.space.until(
                "the archiver to be told to keep more than nine days",
                () -> Optional.of(ApiRig.env(rig.running()).get("DP_TTL_SECONDS"))
                        .filter(seconds -> Long.parseLong(seconds)
                                        > Duration.ofDays(9).toSeconds()
                                && Long.parseLong(seconds) < Duration.ofDays(15).toSeconds()));
    }

    @Test
    void aBackupWhosePathCoversTheNamespaceStopsNoOtherAndDeletesNothing() {
        rig.backup(
                rig.space, "wide", ApiRig.PHYSICAL, "path: /all/%s, backupRepoName: %1$s".formatted(rig.space.name()));
        rig.space.patch(Kind.BACKUP, "wide", "metadata: {annotations: null, finalizers: [rekindle.dev/cleanup]}");

        rig.completeBackup("");
        rig.space.delete(Kind.BACKUP, "nightly");
        assertItGoesWithItsFiles();

        rig.space.delete(Kind.BACKUP, "wide");
        rig.awaitGone("wide");
        rig.awaitEvents("wide", "FilesKept");
    }

    @ParameterizedTest
    @CsvSource({UNREADABLE_TIME + ", cannot be read", "9999-12-31T00:00:00Z, lies in the future"})
    void aBackupWithAnImpossibleEndSaysSoAndCanBeDeleted(String end, String cause) {
        rig.completeBackup("retentionPeriod: 7d");

        rig.space.setStatus(Kind.BACKUP, "nightly", "completionTimestamp: '" + end + "'");

        rig.space.until(
                "the cause in the status",
                () -> Optional.ofNullable(rig.space
                                .all(Kind.BACKUP)
                                .withName("nightly")
                                .get()
                                .<String>get("status", "deletionFailureReason"))
                        .filter(said -> said.contains("completionTimestamp") && said.contains(cause)));
        rig.space.delete(Kind.BACKUP, "nightly");
        assertItGoesWithItsFiles();
    }

    @Test
    void anUnreadableRestoreOfTheBackupHoldsItAndIsNamed() {
        rig.completeBackup("");
        rig.restore("r", ApiRig.ONE_CLAIM);
        rig.job("restore-");
        rig.space.setStatus(Kind.RESTORE, "r", "startTimestamp: '" + UNREADABLE_TIME + "'");

        rig.space.delete(Kind.BACKUP, "nightly");

        try {
            awaitHeld("Restore " + rig.space.name() + "/r cannot be read");
        } finally {
            rig.space.setStatus(Kind.RESTORE, "r", "startTimestamp: '2026-03-05T12:00:00Z'");
        }
    }

    @Test
    void anUnreadableScheduleDoesNotEndItsLog() {
        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "spec: {backupType: Continuous}");
        rig.schedule("{backupMethod: one, enabled: true, cronExpression: '@hourly'}");
        rig.job("dp-backup");
        String log = rig.space.list(Kind.BACKUP).get(0).name();

        rig.space.setStatus(
                Kind.BACKUP_SCHEDULE, "s", "schedules: {one: {lastScheduleTime: '" + UNREADABLE_TIME + "'}}");

        assertThat(rig.awaitWords(
                                log,
                                BackupStatus::failureReason,
                                "BackupSchedule " + rig.space.name() + "/s cannot be read")
                        .phase())
                .isEqualTo(Backup.RUNNING);
        rig.job("dp-backup");
        rig.awaitEvents("s", "ApiError");
    }

    @Test
    @Tag("long")
    void twentyOfFiveThousandExpireTogether() {
        BackupStatus taken = rig.completeBackup("");
        rig.stop();
        IntStream.range(0, 5000).parallel().forEach(index -> {
            String name = "b-" + index;
            rig.space.apply(
                    "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, metadata: {name: %s, finalizers: [%s]}, spec: {backupPolicyName: policy, backupMethod: one, retentionPeriod: %s}}"
                            .formatted(name, index < 20 ? Labels.FINALIZER : "", index < 20 ? "1d" : "1y"));
            if (index < 20) {
                rig.space.setStatus(
                        Kind.BACKUP, name, taken.withPath(taken.path().replace("nightly", name)));
            } else {
                rig.space.setStatus(
                        Kind.BACKUP,
                        name,
                        "{phase: Completed, completionTimestamp: '%s'}".formatted(taken.completionTimestamp()));
            }
        });
        rig.operator = Operator.start(
                rig.shared.config(),
                Settings.local(true, Set.of(rig.space.name()), rig.images, false)
                        .withHome(rig.space.name())
                        .withLease(Optional.of("rekindle"))
                        .withClock(Clock.offset(rig.clock, Duration.ofDays(2))));

        rig.running(20).forEach(rig::succeed);

        IntStream.range(0, 20).forEach(index -> rig.awaitGone("b-" + index));
        assertThat(Rig.http(rig.operator.probePort(), "/metrics").body()).contains("rekindle_leader 1");
        rig.stop();
        assertThat(rig.space.find(Kind.BACKUP, "b-20")).isPresent();
        IntStream.range(20, 5000).parallel().forEach(index -> rig.space.delete(Kind.BACKUP, "b-" + index));
    }
}
