package dev.rekindle.dp.backup.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.dp.plan.Library;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RetentionTest {
    private static Instant day(int day) {
        return Instant.parse("2026-03-01T00:00:00Z").plus(Duration.ofDays(day - 1L));
    }

    /** It ended on that day of March, and is kept for seven. */
    private static Backup backup(String name, String type, int ended, String status) {
        Backup backup = Json.readYaml("""
                {metadata: {name: %s, namespace: n, uid: %1$s, labels: {%s: %s}}, spec: {backupPolicyName: p, backupMethod: %3$s, retentionPeriod: 1w},
                 status: {%s}}""".formatted(name, Labels.BACKUP_TYPE, type, status), Backup.class);
        return ended == 0
                ? backup
                : with(backup, backup.status().withPhase(Backup.COMPLETED).withCompletionTimestamp(day(ended)));
    }

    private static Backup with(Backup backup, BackupStatus status) {
        backup.setStatus(status);
        return backup;
    }

    private static List<String> held(int today, Backup... all) {
        return Stream.of(all)
                .filter(backup ->
                        Retention.dependent(backup, List.of(all), day(today)).isPresent())
                .map(Backup::name)
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "1y1mo1w1d1h1m, PT9673H1M",
        "90m, PT1H30M",
        "'', for ever",
        "0d, for ever",
        "7, refused",
        "7 d, refused",
        "-1d, refused",
        "99999y, PT876000H"
    })
    void periodsCombine(String text, String expected) {
        assertThat(Retention.period(text)
                        .<String>match(
                                period -> period.map(Duration::toString).orElse("for ever"),
                                wait -> "",
                                refusal -> "refused"))
                .isEqualTo(expected);
    }

    @Test
    void aChainStaysWholeUntilItsLastLinkExpires() {
        Backup[] chain = {
            backup("full", "Full", 1, ""),
            backup("one", "Incremental", 2, "parentBackupName: full"),
            backup("two", "Incremental", 3, "parentBackupName: one"),
            backup("three", "Incremental", 5, "parentBackupName: two")
        };

        assertThat(held(11, chain)).containsExactly("full", "one", "two");
        assertThat(held(12, chain)).isEmpty();
    }

    private static Backup runningLog(int from, int to, String more) {
        return backup(
                "log",
                "Continuous",
                0,
                "phase: Running, timeRange: {start: '%s', end: '%s'}, %s".formatted(day(from), day(to), more));
    }

    @Test
    void aLogKeepsTheBasesThatItsRangeNeeds() {
        Backup[] all = {
            runningLog(2, 20, ""),
            backup("before-the-log", "Full", 1, ""),
            backup("old", "Full", 3, ""),
            backup("new", "Full", 10, ""),
            backup("dump", "Selective", 6, "")
        };

        assertThat(held(12, all))
                .as("five days ago is reached only from the base of nine days ago")
                .contains("old")
                .doesNotContain("before-the-log", "dump");
        assertThat(held(20, all)).containsExactly("old", "new");
        assertThat(Stream.of(all)
                        .filter(backup -> Retention.isLatest(backup, List.of(all)))
                        .map(Backup::name))
                .containsExactly("new", "dump");
    }

    @Test
    void expiredBasesThatTheRangeDoesNotNeedGo() {
        Backup[] all = Stream.concat(
                        Stream.of(runningLog(1, 30, "")),
                        IntStream.rangeClosed(2, 30).mapToObj(ended -> backup("day-" + ended, "Full", ended, "")))
                .toArray(Backup[]::new);

        assertThat(held(30, all)).containsExactly("day-2", "day-23", "day-24");
    }

    @Test
    void aDumpDoesNotTakeThePlaceOfTheLastPhysicalBase() {
        String ofData = "backupMethod: {name: m, targetVolumes: {volumeMounts: [{name: data, mountPath: /data}]}}";

        assertThat(held(
                        12,
                        runningLog(2, 12, ofData),
                        backup("physical", "Full", 3, ofData),
                        backup("dump", "Full", 11, "backupMethod: {name: dump}")))
                .containsExactly("physical");
    }

    @Test
    void anExpiryStaysWithinTheYearsThatKubernetesCanStore() {
        Backup backup = backup("b", "Full", 0, "completionTimestamp: '9999-12-31T00:00:00Z'");

        assertThat(Retention.expiry(backup.getSpec(), backup.status())).contains(Instant.parse("9999-12-31T23:59:59Z"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "type: Restore, clusterName: c, restore: {backupName: log, backupNamespace: n}",
                "type: HorizontalScaling, statefulSetName: s, horizontalScaling: [{scaleOut: {fromBackup: {name: log}}}]"
            })
    void aQueuedRequestHoldsAllThatItsPlanMayNeed(String spec) {
        List<Backup> all =
                List.of(runningLog(2, 9, ""), backup("before-the-log", "Full", 1, ""), backup("base", "Full", 3, ""));
        OpsRequest queued =
                Json.readYaml("{metadata: {name: q, namespace: n}, spec: {%s}}".formatted(spec), OpsRequest.class);

        assertThat(all)
                .filteredOn(backup -> Retention.reader(backup, all, List.of(), List.of(queued))
                        .isPresent())
                .extracting(Backup::name)
                .containsExactly("log", "base");
    }

    @ParameterizedTest
    @CsvSource({"log, log old new", "two, old one two", "new, new"})
    void aRestoreWithNoPlanYetHoldsAllThatItsPlanMayNeed(String named, String held) {
        List<Backup> all = List.of(
                backup("log", "Continuous", 9, "timeRange: {start: '%s', end: '%s'}".formatted(day(2), day(9))),
                backup("before-the-log", "Full", 1, ""),
                backup("old", "Full", 3, ""),
                backup("new", "Full", 5, ""),
                backup("one", "Incremental", 11, "parentBackupName: old"),
                backup("two", "Incremental", 12, "parentBackupName: one"));
        Restore waiting = Json.readYaml(
                "{metadata: {name: r, namespace: other}, spec: {backup: {name: %s, namespace: n}}}".formatted(named),
                Restore.class);

        assertThat(all)
                .filteredOn(backup -> Retention.reader(backup, all, List.of(waiting), List.of())
                        .isPresent())
                .extracting(Backup::name)
                .containsExactly(held.split(" "));
    }

    @ParameterizedTest
    @CsvSource({
        "/n/b, true",
        "/all/n/shop/b, true",
        "/n, false",
        "/, false",
        "/other/b, false",
        "/n/../b, false",
        "/n//b, false",
        "/n/xb, false"
    })
    void onlyABackupsOwnFolderMayBeDeleted(String path, boolean own) {
        assertThat(Retention.ownsPath(backup("b", "Full", 1, "path: '" + path + "'")))
                .isEqualTo(own);
    }

    @ParameterizedTest
    @CsvSource({"/n/shop/x, true", "/n, false", "/, false", "/n/shop, true", "/n/shopping, false"})
    void foldersMustNotNest(String other, boolean overlaps) {
        Backup backup = backup("shop", "Full", 1, "path: /n/shop");

        assertThat(Retention.overlapping(
                                backup, backup.status(), List.of(backup, backup("x", "Full", 1, "path: " + other)))
                        .isPresent())
                .isEqualTo(overlaps);
    }

    @Test
    void aFolderMustNotLieInsideAnotherBackupsOwn() {
        Backup inner = backup("x", "Full", 1, "path: /n/shop/x");

        assertThat(Retention.overlapping(inner, inner.status(), List.of(backup("shop", "Full", 1, "path: /n/shop"))))
                .isPresent();
    }

    @Test
    void aLogThatIsLoadedIntoAPodKeepsItsPhysicalBasesBesideTheDumps() {
        Function<String, String> method = actionSet -> "backupMethod: {name: m, actionSetName: " + actionSet + "}";
        List<Backup> all = List.of(
                runningLog(1, 12, method.apply("load")),
                backup("dump-2", "Full", 2, method.apply("load")),
                backup("physical-3", "Full", 3, method.apply("fill")),
                backup("dump-4", "Full", 4, method.apply("load")),
                backup("dump-6", "Full", 6, method.apply("load")),
                backup("physical-10", "Full", 10, method.apply("fill")));
        BackupCatalog catalog = new BackupCatalog(Library.of(
                "n",
                all,
                Stream.of(
                                "{metadata: {name: load}, spec: {restore: {postReady: [{}]}}}",
                                "{metadata: {name: fill}, spec: {restore: {prepareData: {}}}}")
                        .map(yaml -> Json.readYaml(yaml, ActionSet.class))
                        .toList()));

        assertThat(catalog.dependent(all.get(2), day(12), any -> false)).isPresent();
        assertThat(catalog.logLength(all.get(0), day(12)))
                .contains(Duration.ofDays(14).plusHours(6));
    }

    @Test
    void anExpiredLogThatIsRetainedKeepsItsBase() {
        List<Backup> all = List.of(
                backup("log", "Continuous", 5, "timeRange: {start: '%s', end: '%s'}".formatted(day(1), day(5))),
                backup("base", "Full", 2, ""));
        BackupCatalog catalog = new BackupCatalog(Library.of("n", all, List.of()));

        assertThat(catalog.dependent(all.get(1), day(20), any -> false)).isEmpty();
        assertThat(catalog.dependent(all.get(1), day(20), catalog.latestOf("p", day(20))::contains))
                .contains(all.get(0));
    }

    @Test
    void aBackupThatClaimsToEndInTheFutureIsNotTheLatest() {
        List<Backup> all = List.of(
                backup("odd", "Full", 1, "timeRange: {end: '9999-01-01T00:00:00Z'}"), backup("newest", "Full", 2, ""));

        assertThat(new BackupCatalog(Library.of("n", all, List.of())).latestOf("p", day(20)))
                .containsExactly(all.get(1));
    }
}
