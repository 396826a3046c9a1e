package dev.rekindle.system.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.BackupRig;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;

/** Jobs on a repository whose user cannot write, or whose Pod is refused. */
@Tag("own-crds")
@Isolated
class RefusedJobsIT {
    @RegisterExtension
    final BackupRig rig = new BackupRig();

    private Job runningAs(long user) {
        return rig.space.until(
                "a Job of user " + user,
                () -> Optional.of(rig.running())
                        .filter(job -> job.getSpec()
                                        .getTemplate()
                                        .getSpec()
                                        .getSecurityContext()
                                        .getRunAsUser()
                                == user));
    }

    private void denyPermission(Job check) {
        rig.space.setStatus(
                Kind.JOB,
                Meta.name(check),
                "{startTime: '%s', failed: 1, conditions: [{type: FailureTarget, status: 'True'}, {type: Failed, status: 'True', reason: PodFailurePolicy}]}"
                        .formatted(Meta.created(check)));
    }

    private void refusePod(Job job, String message) {
        rig.space.apply("""
                {apiVersion: v1, kind: Event, metadata: {name: refusal}, type: Warning, reason: FailedCreate, message: '%s',
                 involvedObject: {kind: Job, namespace: '%%{namespace}', name: %s, uid: %s}}""".formatted(message, Meta.name(job), Meta.uid(job)));
    }

    private boolean needsRoot() {
        return Conditions.isMet(rig.awaitRepo(BackupRepo.READY).status().conditions(), "NeedsRoot");
    }

    @Test
    void aCheckFallsBackOnRootAndTriesWithoutAgainIfRootFailsToo() {
        rig.repository("storageProviderRef: pvc, volumeCapacity: 1Gi, pathPrefix: closed");
        denyPermission(runningAs(65532));
        rig.succeed(runningAs(0));
        assertThat(needsRoot()).isTrue();

        rig.repository("storageProviderRef: pvc, volumeCapacity: 1Gi, pathPrefix: mended");
        denyPermission(runningAs(65532));
        rig.fail(runningAs(0));
        rig.awaitRepo(Backup.FAILED);
        rig.restartLater(Duration.ofMinutes(2));
        rig.succeed(runningAs(65532));
        assertThat(needsRoot()).isFalse();
    }

    @Test
    void aSlowCheckIsNotReplacedForTolerationsThatEveryPodGets() {
        rig.repository("storageProviderRef: pvc, volumeCapacity: 1Gi, pathPrefix: slow");
        Job slow = runningAs(65532);

        rig.restartLater(Duration.ofMinutes(2));
        refusePod(slow, "the webhook is down");

        rig.space.await(
                Kind.BACKUP_REPO,
                rig.space.name(),
                repo -> repo.status().conditions().stream()
                        .anyMatch(condition -> condition.getMessage().contains("the webhook is down")));
        assertThat(Meta.uid(rig.running())).isEqualTo(Meta.uid(slow));
    }

    @Test
    void aDeleteJobWhosePodIsRefusedIsCreatedAnewWithTheBackupsCurrentUser() {
        rig.completeBackup("");
        rig.space.delete(Kind.BACKUP, "nightly");
        refusePod(runningAs(0), "violates PodSecurity: runAsUser=0");
        rig.awaitWords("nightly", BackupStatus::deletionFailureReason, "violates PodSecurity", "docs/jobs.md");

        rig.space.patch(Kind.ACTION_SET, rig.space.name(), "metadata: {annotations: {rekindle.dev/non-root: 'true'}}");
        rig.space.patch(Kind.BACKUP, "nightly", "metadata: {annotations: {rekindle.dev/run-as: '999'}}");
        rig.restartLater(Duration.ofMinutes(2));

        rig.succeed(runningAs(999));
        rig.awaitGone("nightly");
    }
}
