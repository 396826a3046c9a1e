package dev.rekindle.dp.backup.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import java.time.Instant;

/** Builds what the Backup planners read, from short YAML. Everything is in namespace prod. */
final class PlannerInputs {
    static final Instant NOON = Instant.parse("2026-03-05T12:00:00Z");
    static final String SCRIPT = "{image: tools, command: [run]}";
    static final String DB_PODS = "podSelector: {matchLabels: {app: db}}";

    private PlannerInputs() {}

    /** Backup nightly, with more fields of its metadata and of its status. */
    static Backup nightly(String metadata, String status) {
        return Json.readYaml(
                "{metadata: {name: nightly, namespace: prod, uid: 01234567-89ab, %s}, spec: {backupPolicyName: policy, backupMethod: dump}, status: {%s}}"
                        .formatted(metadata, status),
                Backup.class);
    }

    static ActionSet actionSetWith(String spec) {
        return Json.readYaml(
                "{metadata: {name: scripts}, spec: {%s}}".formatted(spec.replace("SCRIPT", SCRIPT)), ActionSet.class);
    }

    static BackupPolicy policyWith(String spec) {
        return Json.readYaml(
                "{metadata: {name: policy}, spec: {%s}}".formatted(spec.replace("DB_PODS", DB_PODS)),
                BackupPolicy.class);
    }

    static BackupRepo repoWith(String metadata, String spec, String status) {
        return Json.readYaml(
                "{metadata: {%s}, spec: {%s}, status: {%s}}".formatted(metadata, spec, status), BackupRepo.class);
    }

    static <T> T value(Verdict<T> verdict) {
        assertThat(verdict.obstacle()).isEmpty();
        return ((Verdict.Go<T>) verdict).value();
    }

    static void assertRefused(Verdict<?> verdict, Reason reason, String... words) {
        assertThat(verdict).isInstanceOf(Verdict.Refuse.class);
        assertProblem(verdict, reason, words);
    }

    static void assertWaits(Verdict<?> verdict, Reason reason, String... words) {
        assertThat(verdict).isInstanceOf(Verdict.Wait.class);
        assertProblem(verdict, reason, words);
    }

    private static void assertProblem(Verdict<?> verdict, Reason reason, String... words) {
        Problem problem = verdict.obstacle().orElseThrow();
        assertThat(problem.message()).contains(words);
        assertThat(problem.reason()).isEqualTo(reason);
    }
}
