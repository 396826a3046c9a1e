package dev.rekindle.dp.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** Builds what the planner reads, from short YAML. Everything is in namespace prod. */
final class Given {
    static final String CLAIM = "volumeSource: data, volumeClaimSpec: {resources: {requests: {storage: 1Gi}}}";
    static final String ONE_CLAIM = "prepareDataConfig: {volumeClaims: [{metadata: {name: data}, " + CLAIM + "}]}";
    static final String INTO_PODS = "readyConfig: {jobAction: {target: {podSelector: {matchLabels: {app: db}}}}}";
    static final String SCRIPT = "{image: tools, command: [restore]}";
    static final Instant NOON = Instant.parse("2026-03-05T12:00:00Z");

    final List<Backup> backups = new ArrayList<>();
    private final Map<String, ActionSet> actionSets = new HashMap<>();

    Given() {
        Stream.of(BackupType.values())
                .forEach(type ->
                        actionSet(type.name(), "{backupType: %s, restore: {prepareData: %s}}".formatted(type, SCRIPT)));
        actionSet("logical", "{backupType: Full, restore: {postReady: [{job: %s}]}}".formatted(SCRIPT));
    }

    ActionSet actionSet(String name, String spec) {
        actionSets.put(name, Json.readYaml("{metadata: {name: %s}, spec: %s}".formatted(name, spec), ActionSet.class));
        return actionSets.get(name);
    }

    /** A Completed Backup that ended so many minutes after noon. The given fields replace those of its status. */
    Backup backup(String name, String actionSet, int minute, String status) {
        ObjectNode backup = Json.readYaml("""
                metadata: {name: %1$s, namespace: prod, uid: uid-of-%1$s, labels: {dataprotection.kubeblocks.io/backup-type: %2$s, app.kubernetes.io/instance: shop}}
                spec: {backupPolicyName: policy, backupMethod: %2$s}
                status:
                  phase: Completed
                  path: /prod/%1$s
                  completionTimestamp: "%3$s"
                  target: {}
                  backupMethod: {name: %2$s, actionSetName: %2$s, compatibleMethod: Full, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}
                """.formatted(name, actionSet, at(minute)), ObjectNode.class);
        backup.withObjectProperty("status").setAll(Json.readYaml("{" + status + "}", ObjectNode.class));
        backups.add(Json.convert(backup, Backup.class));
        return backups.get(backups.size() - 1);
    }

    Backup full(String status) {
        return backup("nightly", "Full", 0, status);
    }

    Backup incremental(String name, int minute, String parent) {
        return backup(name, "Incremental", minute, "baseBackupName: base, parentBackupName: " + parent);
    }

    /** Still running, with an hour archived from noon. */
    Backup log() {
        return backup(
                "log", "Continuous", 0, "phase: Running, timeRange: {start: '%s', end: '%s'}".formatted(at(0), at(60)));
    }

    static Instant at(int minute) {
        return NOON.plus(Duration.ofMinutes(minute));
    }

    static String perPod(String... pods) {
        return "target: {podSelector: {strategy: All, matchLabels: {app.kubernetes.io/instance: shop, apps.kubeblocks.io/component-name: db}}, selectedTargetPods: %s}"
                .formatted(List.of(pods));
    }

    static String template(int start, int replicas, String labels, String policy) {
        return "prepareDataConfig: {requiredPolicyForAllPodSelection: %s, volumeClaimsTemplate: {startingIndex: %d, replicas: %d, templates: [{metadata: {name: data-db, labels: {%s}}, %s}]}}"
                .formatted(policy, start, replicas, labels, CLAIM);
    }

    static Restore restore(String backup, String selector, String spec) {
        return Json.readYaml(
                "{metadata: {name: r, namespace: prod, uid: 01234567-89ab}, spec: {backup: {name: %s, namespace: prod, sourceTargetName: '%s'}, %s}}"
                        .formatted(backup, selector, spec),
                Restore.class);
    }

    Verdict<Draft> draft(Restore restore) {
        Backup named = backups.stream()
                .filter(backup ->
                        ObjectKey.of(backup).equals(restore.getSpec().backup().key()))
                .findFirst()
                .orElseThrow();
        return RestorePlanner.draft(restore, named, library());
    }

    Library library() {
        return Library.of("prod", backups, actionSets.values());
    }

    /** Plans a Restore of policy "policy", a day after noon. The selectors are further fields of spec.backup. */
    Verdict<RestorePlan> planByPolicy(String selectors, String spec) {
        Restore restore = Json.readYaml(
                "{metadata: {name: r, namespace: prod, uid: 01234567-89ab}, spec: {backup: {policyName: policy, namespace: prod, %s}, %s}}"
                        .formatted(selectors, spec),
                Restore.class);
        return RestorePlanner.draftByPolicy(restore, library(), at(24 * 60)).map(Draft::plan);
    }

    Backup log(String name, String phase, int from, int to) {
        return backup(
                name,
                "Continuous",
                to,
                "phase: %s, timeRange: {start: '%s', end: '%s'}".formatted(phase, at(from), at(to)));
    }

    Backup dump(String name, int minute) {
        Backup dump = backup(name, "logical", minute, "");
        dump.getMetadata().getLabels().put(Labels.BACKUP_TYPE, "Full");
        return dump;
    }

    Verdict<RestorePlan> plan(String backup, String selector, String spec) {
        return draft(restore(backup, selector, spec)).map(Draft::plan);
    }

    static <T> T value(Verdict<T> verdict) {
        assertThat(verdict.obstacle()).isEmpty();
        return ((Verdict.Go<T>) verdict).value();
    }

    static void assertRefused(Verdict<?> verdict, Reason reason, String... words) {
        assertStopped(verdict, Verdict.Refuse.class, reason, words);
    }

    static void assertWaits(Verdict<?> verdict, Reason reason, String... words) {
        assertStopped(verdict, Verdict.Wait.class, reason, words);
    }

    private static void assertStopped(Verdict<?> verdict, Class<?> how, Reason reason, String... words) {
        assertThat(verdict).isInstanceOf(how);
        Problem problem = verdict.obstacle().orElseThrow();
        assertThat(problem.message()).contains(words);
        assertThat(problem.reason()).isEqualTo(reason);
    }
}
