package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.NOON;
import static dev.rekindle.dp.plan.Given.ONE_CLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.dp.protection.internal.PolicySurvey;
import dev.rekindle.dp.protection.internal.Protection;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.statistics.Statistics;

/** The windows that people are shown, and the planner, must agree on every second. */
class WindowPropertiesTest {

    private static final int SECONDS = 60;

    private static Instant second(int offset) {
        return NOON.plusSeconds(offset);
    }

    /** Logs that overlap or leave gaps, among Backups of every kind that must or must not count as their bases. */
    private static Given history(long seed) {
        Random random = new Random(seed);
        Given given = new Given();
        if (random.nextInt(5) == 0) {
            given.library()
                    .actionSets()
                    .get("Continuous")
                    .getMetadata()
                    .setAnnotations(Map.of("dataprotection.kubeblocks.io/skip-base-backup-restore-in-pitr", "true"));
        }
        for (int index = random.nextInt(3); index >= 0; index--) {
            int from = random.nextInt(SECONDS - 10);
            String phase =
                    List.of("Running", "Completed", "Completed", "Failed").get(random.nextInt(4));
            given.backup(
                    "log-" + index,
                    "Continuous",
                    1,
                    "phase: %s, timeRange: {start: '%s', end: '%s'}"
                            .formatted(
                                    phase,
                                    second(from),
                                    second(from + random.nextInt(SECONDS - from))
                                            .plusMillis(500L * random.nextInt(2))));
        }
        for (int index = random.nextInt(9); index > 0; index--) {
            addBackup(given, "b-" + index, random);
        }
        given.backups.forEach(backup -> backup.setSpec(new Backup.Spec(
                backup.getSpec().backupPolicyName(),
                backup.getSpec().backupMethod(),
                null,
                List.of(),
                null,
                (1 + random.nextInt(4)) + "m")));
        return given;
    }

    private static void addBackup(Given given, String name, Random random) {
        String end = "completionTimestamp: '%s'"
                .formatted(second(random.nextInt(SECONDS)).plusMillis(500L * random.nextInt(2)));
        String parent = "b-" + random.nextInt(9);
        switch (random.nextInt(9)) {
            case 0 -> given.backup(name, "Full", 0, end + ", phase: Failed");
            case 1 ->
                given.backup(name, "logical", 0, end).getMetadata().getLabels().put(Labels.BACKUP_TYPE, "Full");
            case 2, 3 ->
                given.backup(
                        name,
                        "Incremental",
                        0,
                        end + ", baseBackupName: %1$s, parentBackupName: %1$s".formatted(parent));
            case 4 ->
                given.backup(name, "Full", 0, end)
                        .setSpec(new Backup.Spec("sibling", "Full", null, List.of(), null, null));
            default -> given.backup(name, "Full", 0, end);
        }
    }

    /** The windows as the dashboard and the command line get them. */
    private static List<Protection.DatabaseWindow> shown(Given given) {
        return new PolicySurvey(
                        given.backups,
                        List.of(),
                        List.of(),
                        List.copyOf(given.library().actionSets().values()),
                        List.of())
                .states(key -> key.name().equals("policy"), second(SECONDS)).stream()
                        .flatMap(policy -> policy.judge(List.of()).windows().stream())
                        .toList();
    }

    private static boolean holds(List<Protection.DatabaseWindow> windows, Instant time) {
        return windows.stream().anyMatch(window -> !time.isBefore(window.start()) && !time.isAfter(window.end()));
    }

    private static void assertAgreement(Given given) {
        List<Protection.DatabaseWindow> windows = shown(given);
        List<String> logs = given.backups.stream()
                .map(Backup::name)
                .filter(name -> name.startsWith("log"))
                .toList();
        Restore byPolicy = Json.readYaml(
                "{metadata: {name: r, namespace: prod}, spec: {backup: {policyName: policy, namespace: prod}, %s}}"
                        .formatted(ONE_CLAIM),
                Restore.class);
        for (int offset = -1; offset <= SECONDS + 1; offset++) {
            Instant time = second(offset);
            RestoreSpec spec = byPolicy.getSpec().withRestoreTime(time.toString());
            byPolicy.setSpec(spec);
            Verdict<Draft> draft = RestorePlanner.draftByPolicy(byPolicy, given.library(), second(SECONDS));
            boolean plansByName = logs.stream()
                    .anyMatch(
                            log -> given.draft(named(byPolicy, log)).obstacle().isEmpty());

            assertThat(draft.obstacle().isEmpty())
                    .as("%s by policy, in %s: %s", time, windows, draft.obstacle())
                    .isEqualTo(holds(windows, time));
            assertThat(plansByName)
                    .as("%s by a log's name, in %s", time, windows)
                    .isEqualTo(holds(windows, time));
            if (draft instanceof Verdict.Go<Draft> go) {
                assertThat(go.value().plan().choice().restoreTime()).isEqualTo(time.toString());
            }
        }
    }

    private static Restore named(Restore byPolicy, String log) {
        Restore restore = new Restore();
        restore.setMetadata(byPolicy.getMetadata());
        restore.setSpec(byPolicy.getSpec().withBackup(new RestoreSpec.BackupRef(log, "prod", null)));
        return restore;
    }

    /** Deletes what has expired and is not needed, one Backup at a time, as the standalone controller does. */
    private static void runRetention(Given given, Instant now) {
        for (int round = given.backups.size(); round > 0; round--) {
            BackupCatalog catalog = new BackupCatalog(given.library());
            given.backups.stream()
                    .filter(Backup::ended)
                    .filter(backup -> Retention.expiry(backup.getSpec(), backup.status())
                            .filter(expiry -> !now.isBefore(expiry))
                            .isPresent())
                    .filter(backup ->
                            catalog.dependent(backup, now, none -> false).isEmpty())
                    .findFirst()
                    .ifPresent(expired ->
                            given.backups.removeIf(backup -> backup.name().equals(expired.name())));
        }
    }

    @Property(seed = "20", tries = 300)
    void everySecondInAWindowPlansAndNoneOutsideDoes(@ForAll long seed) {
        Given given = history(seed);
        Statistics.collect(shown(given).size());
        Statistics.coverage(windows ->
                Stream.of(0, 1, 2).forEach(count -> windows.check(count).count(cases -> cases > 2)));

        assertAgreement(given);
    }

    @Property(seed = "20", tries = 300)
    void theSameHoldsAfterRetentionHasRun(@ForAll long seed, @ForAll @IntRange(min = 61, max = 300) int later) {
        Given given = history(seed);
        int before = given.backups.size();
        runRetention(given, second(later));
        Statistics.collect(given.backups.size() < before && !shown(given).isEmpty());
        Statistics.coverage(deletedAndStillHasAWindow ->
                deletedAndStillHasAWindow.check(true).percentage(share -> share > 10));

        assertAgreement(given);
    }
}
