package dev.rekindle.system.rig;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Jobs;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.testbed.KubeBlocksStandIn;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cluster.TestCluster;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/** A rig on the API server alone. The test plays the Job controller and the kubelet, and writes Backups by hand. */
public class ApiRig extends Rig {
    public static final String SCRIPT = "{image: tools, command: [restore]}";
    public static final String VOLUME = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
    public static final String ONE_CLAIM =
            "prepareDataConfig: {volumeClaims: [{metadata: {name: data}, volumeSource: data, volumeClaimSpec: " + VOLUME
                    + "}]}";
    public static final String INTO_PODS =
            "readyConfig: {jobAction: {target: {podSelector: {matchLabels: {app.kubernetes.io/instance: shop}}}}}";
    public static final String TWO_TARGETS =
            "target: null, targets: [{name: a, selectedTargetPods: [a-0]}, {name: b, selectedTargetPods: [b-0]}]";
    public static final String PHYSICAL = "backupType: Full, restore: {prepareData: " + SCRIPT + "}";
    public static final String LOGICAL = "backupType: Full, restore: {postReady: [{job: " + SCRIPT + "}]}";
    public static final String TWO_STEPS =
            "backupType: Full, restore: {postReady: [{job: " + SCRIPT + "}, {job: " + SCRIPT + "}]}";

    public ApiRig() {
        this(TestCluster.Form.API);
    }

    public ApiRig(TestCluster.Form form) {
        super(form);
    }

    public static String claims(int replicas, String order) {
        return "prepareDataConfig: {volumeClaimRestorePolicy: %s, volumeClaimsTemplate: {replicas: %d, templates: [{metadata: {name: data}, volumeSource: data, volumeClaimSpec: %s}]}}"
                .formatted(order, replicas, VOLUME);
    }

    public Backup backup(String actionSet, String status) {
        return backup(space, "nightly", actionSet, status);
    }

    /** A Completed Backup with an ActionSet of its own. The given fields replace those of its status. */
    public Backup backup(Space in, String name, String actionSet, String status) {
        in.apply("""
                {apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: ActionSet, metadata: {name: '%%{namespace}-%1$s'}, spec: {%2$s}}
                ---
                apiVersion: dataprotection.kubeblocks.io/v1alpha1
                kind: Backup
                metadata:
                  name: %1$s
                  labels: {dataprotection.kubeblocks.io/backup-type: %3$s}
                  annotations: {dataprotection.kubeblocks.io/skip-reconciliation: "true"}
                spec: {backupPolicyName: policy, backupMethod: method}
                """.formatted(
                name,
                actionSet,
                Json.readYaml("{" + actionSet + "}", ActionSet.Spec.class).backupType()));
        ObjectNode fields = Json.readYaml("""
                {phase: Completed, path: /%1$s/%2$s, completionTimestamp: '2026-03-05T12:00:00Z', target: {name: main},
                backupMethod: {name: method, actionSetName: %1$s-%2$s, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}}""".formatted(in.name(), name), ObjectNode.class);
        in.setStatus(Kind.BACKUP, name, fields.setAll(Json.readYaml("{" + status + "}", ObjectNode.class)));
        return in.get(Kind.BACKUP, name);
    }

    /** Restore r, to 14:00, from Backup log (11:00 to 15:00) onto Backup base (12:00). */
    public void restoreToATime(String phaseOfLog) {
        backup(
                space,
                "log",
                PHYSICAL.replace("Full", "Continuous"),
                "phase: " + phaseOfLog + ", timeRange: {start: '2026-03-05T11:00:00Z', end: '2026-03-05T15:00:00Z'}");
        backup(space, "base", PHYSICAL, "");
        restore(
                "r",
                "backup: {name: log, namespace: '%{namespace}'}, restoreTime: '2026-03-05T14:00:00Z', " + ONE_CLAIM);
    }

    /** Backup log, from 11:00 to 15:00, and Backup base, which ended at 12:00. Both are of the policy named policy. */
    public void window(Space in) {
        backup(
                in,
                "log",
                PHYSICAL.replace("Full", "Continuous"),
                "phase: Running, timeRange: {start: '2026-03-05T11:00:00Z', end: '2026-03-05T15:00:00Z'}");
        backup(in, "base", PHYSICAL, "");
    }

    public void consent() {
        other.patch(
                Kind.BACKUP,
                "nightly",
                "metadata: {annotations: {rekindle.dev/allow-restore-to: " + space.name() + "}}");
    }

    /** A BackupRepo named after the test's namespace, whose claim or Secret is named repo. */
    public void repository(String provider, String access, String phase) {
        space.apply(
                "{apiVersion: dataprotection.kubeblocks.io/v1alpha1, kind: BackupRepo, metadata: {name: '%%{namespace}'}, spec: {storageProviderRef: %s, accessMethod: %s, pvReclaimPolicy: Retain}}"
                        .formatted(provider, access));
        space.setStatus(
                Kind.BACKUP_REPO,
                space.name(),
                "{phase: %s, backupPVCName: repo, toolConfigSecretName: repo}".formatted(phase));
    }

    public void claim(String metadata) {
        space.apply(
                "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: %s, spec: %s}".formatted(metadata, VOLUME));
    }

    public void pod(String metadata, String claim) {
        space.apply(
                "{apiVersion: v1, kind: Pod, metadata: %s, spec: {containers: [{name: db, image: db}], volumes: [{name: v, persistentVolumeClaim: {claimName: %s}}]}}"
                        .formatted(metadata, claim));
    }

    /** A Ready Pod outside KubeBlocks, which INTO_PODS selects. */
    public void database(String name) {
        pod("{name: %s, labels: {app.kubernetes.io/instance: shop}}".formatted(name), "live");
        markReady(name);
    }

    public void markReady(String pod) {
        space.setStatus(Kind.POD, pod, "{phase: Running, conditions: [{type: Ready, status: 'True'}]}");
    }

    /** Cluster shop with component db, run by the stand-in for KubeBlocks until all is Running. */
    public void cluster(String component, String container) {
        space.apply("""
                apiVersion: apps.kubeblocks.io/v1
                kind: ComponentDefinition
                metadata: {name: '%%{namespace}'}
                spec: {replicasLimit: {minReplicas: 1, maxReplicas: 20}, runtime: {containers: [{name: db, image: db, %s}]}}
                ---
                apiVersion: apps.kubeblocks.io/v1
                kind: Cluster
                metadata: {name: shop}
                spec:
                  terminationPolicy: Delete
                  topology: replication
                  componentSpecs:
                    - {name: db, componentDef: '%%{namespace}', %s, volumeClaimTemplates: [{name: data, spec: %s}, {name: logs, spec: %3$s}]}
                """.formatted(container, component, VOLUME));
        settle();
    }

    public void settle() {
        new KubeBlocksStandIn(space).sync();
        space.list(Kind.POD).stream().filter(pod -> !Pods.available(pod)).forEach(pod -> markReady(Meta.name(pod)));
        new KubeBlocksStandIn(space).sync();
    }

    /** Waits until exactly so many Jobs are free to run and have not ended. */
    public List<Job> running(int count) {
        return space.until(
                count + " running Jobs",
                () -> Optional.of(space.list(Kind.JOB).stream()
                                .filter(job -> !Jobs.ended(job) && !Jobs.idle(job))
                                .toList())
                        .filter(jobs -> jobs.size() == count));
    }

    public Job running() {
        return running(1).get(0);
    }

    public void succeed(Job job) {
        space.setStatus(
                Kind.JOB,
                Meta.name(job),
                "{startTime: '%s', completionTime: '%1$s', succeeded: 1, conditions: [{type: SuccessCriteriaMet, status: 'True'}, {type: Complete, status: 'True'}]}"
                        .formatted(Meta.created(job)));
    }

    public void fail(Job job) {
        space.setStatus(
                Kind.JOB,
                Meta.name(job),
                "{startTime: '%s', failed: 1, conditions: [{type: FailureTarget, status: 'True'}, {type: Failed, status: 'True', reason: BackoffLimitExceeded}]}"
                        .formatted(Meta.created(job)));
    }

    /** As the script would see them, but for references. */
    public static Map<String, String> env(Job job) {
        return job.getSpec().getTemplate().getSpec().getContainers().get(0).getEnv().stream()
                .collect(toMap(
                        EnvVar::getName,
                        variable -> requireNonNullElse(variable.getValue(), ""),
                        (first, last) -> last));
    }

    public void assertNothingWasCreated() {
        assertThat(space.list(Kind.JOB)).isEmpty();
        assertThat(space.list(Kind.CLAIM))
                .noneMatch(claim -> Meta.label(claim, Labels.RESTORE_UID).isPresent());
    }
}
