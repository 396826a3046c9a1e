package dev.rekindle.system.rig;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A standalone operator with a Ready repository, three Pods and a policy. The Backup it takes is named nightly. */
public final class BackupRig extends OpsRig {
    @Override
    public void beforeEach(ExtensionContext context) {
        super.beforeEach(context);
        standalone = true;
        images = new JobImages("datasafed", "kubectl");
        start();
        for (String pod : List.of("a-0", "b-0", "b-1")) {
            space.apply(
                    "{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {shard: %s}}, spec: {nodeName: node, containers: [{name: db, image: db}]}}"
                            .formatted(pod, pod.charAt(0)));
            markReady(pod);
        }
        repository("storageProviderRef: pvc, volumeCapacity: 1Gi, pathPrefix: all");
        actionSet("");
        space.apply("""
                apiVersion: dataprotection.kubeblocks.io/v1alpha1
                kind: BackupPolicy
                metadata: {name: policy}
                spec:
                  backupRepoName: '%{namespace}'
                  pathPrefix: /shop
                  backupMethods:
                    - {name: full, actionSetName: '%{namespace}'}
                    - {name: one, actionSetName: '%{namespace}', target: {podSelector: {matchLabels: {shard: a}}}}
                    - {name: snap, snapshotVolumes: true}
                  targets: [{name: a, podSelector: {matchLabels: {shard: a}}}, {name: b, podSelector: {strategy: All, matchLabels: {shard: b}}}]
                """);
        succeed(job("check-"));
        awaitRepo(BackupRepo.READY);
    }

    public void repository(String spec) {
        space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupRepo, metadata: {name: '%{namespace}'}, spec: {"
                        + spec + "}}");
    }

    public void actionSet(String steps) {
        space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: ActionSet, metadata: {name: '%%{namespace}'}, spec: {backup: {backupData: {image: tools, command: [store]}, %s}}}"
                        .formatted(steps));
    }

    public BackupRepo awaitRepo(String phase) {
        return space.await(
                Kind.BACKUP_REPO,
                space.name(),
                repo -> phase.equals(repo.status().phase()));
    }

    /** The one Job that is running, once its name has these words. */
    public Job job(String words) {
        return space.until(
                "a Job " + words,
                () -> Optional.of(running()).filter(job -> Meta.name(job).contains(words)));
    }

    public void backUp(String spec) {
        space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: Backup, metadata: {name: nightly}, spec: {"
                        + spec + "}}");
    }

    public BackupStatus awaitPhase(String phase) {
        return space.await(Kind.BACKUP, "nightly", backup -> backup.inPhase(phase))
                .status();
    }

    public void report(Job job, String info) {
        String pod = Meta.name(job) + "-pod";
        pod("{name: %s, labels: {batch.kubernetes.io/controller-uid: %s}}".formatted(pod, Meta.uid(job)), "any");
        space.setStatus(
                Kind.POD,
                pod,
                "{phase: Succeeded, containerStatuses: [{name: db, state: {terminated: {exitCode: 0, message: '%s'}}}]}"
                        .formatted(info));
        succeed(job);
    }

    public void complete() {
        report(job("dp-backup"), "{}");
        succeed(job("dp-record"));
    }

    public void awaitGone(String backup) {
        awaitGone(Kind.BACKUP, backup);
    }

    public void restartLater(Duration by) {
        clock = Clock.offset(clock, by);
        start();
    }

    /** Takes Backup nightly, which can fill a claim. */
    public BackupStatus completeBackup(String spec) {
        space.patch(Kind.ACTION_SET, space.name(), "spec: {restore: {prepareData: " + SCRIPT + "}}");
        space.patch(
                Kind.BACKUP_POLICY,
                "policy",
                "spec: {backupMethods: [{name: one, actionSetName: %s, target: {podSelector: {matchLabels: {shard: a}}}, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}]}"
                        .formatted(space.name()));
        backUp("backupPolicyName: policy, backupMethod: one, " + spec);
        complete();
        return awaitPhase(Backup.COMPLETED);
    }

    /** Once the field of its status has the words. */
    public BackupStatus awaitWords(String backup, Function<BackupStatus, String> field, String... words) {
        return space.await(
                        Kind.BACKUP,
                        backup,
                        found -> Stream.of(words).allMatch(String.valueOf(field.apply(found.status()))::contains))
                .status();
    }

    public void schedule(String entries) {
        space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupSchedule, metadata: {name: s}, spec: {backupPolicyName: policy, schedules: ["
                        + entries + "]}}");
    }

    public void awaitSchedule(String phase, String... words) {
        space.await(
                Kind.BACKUP_SCHEDULE,
                "s",
                schedule -> phase.equals(schedule.status().phase())
                        && Stream.of(words)
                                .allMatch(String.valueOf(schedule.status().failureReason())::contains));
    }

    /** Gives the Job a Pod with that status, as the Job controller and the kubelet would. */
    public void podOf(Job job, String name, String spec, String status) {
        space.apply("""
            {apiVersion: v1, kind: Pod, spec: {containers: [{name: backupdata, image: tools}], %s}, metadata: {name: %s,
             labels: {batch.kubernetes.io/controller-uid: %s, rekindle.dev/job-role: Backup, rekindle.dev/backup-uid: %s},
             ownerReferences: [{apiVersion: batch/v1, kind: Job, name: %s, uid: %3$s, controller: true}]}}""".formatted(
                spec, name, Meta.uid(job), Meta.label(job, Labels.BACKUP_UID).orElseThrow(), Meta.name(job)));
        space.setStatus(Kind.POD, name, "{" + status + "}");
    }
}
