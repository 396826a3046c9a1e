package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.INTO_PODS;
import static dev.rekindle.dp.plan.Given.ONE_CLAIM;
import static dev.rekindle.dp.plan.Given.assertRefused;
import static dev.rekindle.dp.plan.Given.assertWaits;
import static dev.rekindle.dp.plan.Given.at;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.ChosenBackup;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.Destination;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.dp.plan.internal.PolicyChoice;
import dev.rekindle.dp.plan.internal.Selection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which data a request gets when it names a policy. */
class PolicyChoiceTest {

    private final Given given = new Given();

    private List<String> chain(String selectors, String spec) {
        return value(given.planByPolicy(selectors, spec)).backups().stream()
                .map(RestorePlan.PinnedBackup::name)
                .toList();
    }

    private static String to(Object time) {
        return "restoreTime: '" + time + "', " + ONE_CLAIM;
    }

    private Verdict<Selection> choose(Destination.Form form, RestoreTime time, String... volumes) {
        return new PolicyChoice(
                        new BackupCatalog(given.library()),
                        new RestoreSpec.BackupRef(null, "prod", null, "policy", null, null),
                        time,
                        new Destination(form, Set.of(volumes)),
                        at(600))
                .choose();
    }

    private static String ofVolumes(String... volumes) {
        return "backupMethod: {name: m, actionSetName: Full, targetVolumes: {volumeMounts: %s}}"
                .formatted(Stream.of(volumes)
                        .map("{name: %1$s, mountPath: /%1$s}"::formatted)
                        .toList());
    }

    @Test
    void claimsGetTheNewestFilesAndAPodTheNewestDump() {
        given.backup("old", "Full", 0, "");
        given.dump("old-dump", 5);
        given.backup("files", "Full", 10, "");
        given.dump("dump", 20);
        given.backup("failed", "Full", 30, "phase: Failed");
        given.backup("running", "Full", 40, "phase: Running");
        given.backup("misdated", "Full", 9000, "");
        given.backup("of-another-policy", "Full", 50, "")
                .setSpec(new Backup.Spec("other", "Full", null, List.of(), null, null));

        assertThat(value(given.planByPolicy("", ONE_CLAIM)).choice())
                .isEqualTo(
                        new ChosenBackup(
                                "policy",
                                "files",
                                null,
                                "Backup files, which ended at 2026-03-05T12:10:00Z, is the newest data of policy policy that can fill the claims. Backup dump fills no volume."));
        assertThat(chain("", INTO_PODS)).containsExactly("dump");
    }

    @Test
    void theEndOfTheLogCountsExceptForAScaleOut() {
        given.log();
        given.backup("base", "Full", 10, "");

        assertThat(value(given.planByPolicy("", ONE_CLAIM)).choice().restoreTime())
                .isEqualTo(at(60).toString());
        assertThat(chain("method: Full", ONE_CLAIM)).containsExactly("base");
        assertThat(value(choose(Destination.Form.NEW_REPLICAS, new RestoreTime.None(), "data"))
                        .backup()
                        .name())
                .isEqualTo("base");
        assertThat(value(choose(Destination.Form.NEW_REPLICAS, new RestoreTime.Latest(), "data"))
                        .time())
                .contains(at(60));
        assertThat(value(choose(Destination.Form.NEW_CLUSTER, new RestoreTime.None()))
                        .time())
                .contains(at(60));
    }

    @Test
    void aTimeChoosesTheWindowThatHoldsItAndNeverANearbyMoment() {
        given.log("first", "Completed", 0, 20);
        given.backup("a", "Full", 5, "");
        given.log("second", "Running", 30, 60);
        given.backup("b", "Full", 40, "");

        assertThat(chain("", to("2026-03-05 13:15:00+01"))).containsExactly("a", "first");
        assertThat(chain("", to("latest"))).containsExactly("b", "second");
        assertRefused(
                given.planByPolicy("", to(at(35))),
                Reason.RestoreTimeUnreachable,
                "Choose a time from %s to %s, %s to %s.".formatted(at(40), at(60), at(5), at(20)));
    }

    @Test
    void latestWarnsOfLaterDataThatItCannotReach() {
        given.log("first", "Completed", 0, 20);
        given.backup("a", "Full", 5, "");
        given.log("second", "Running", 30, 60);

        assertThat(value(given.planByPolicy("", to("latest"))).warnings())
                .singleElement()
                .asString()
                .contains("that of " + at(20), "Backup second reaches " + at(60), "No usable base");
    }

    @Test
    void latestWithoutAWindowSaysToLeaveTheTimeOut() {
        given.backup("a", "Full", 5, "");

        assertRefused(
                given.planByPolicy("", to("latest")), Reason.RestoreTimeUnreachable, "no window", "Leave the time out");
        assertRefused(given.plan("a", "", to("latest")), Reason.RestoreTimeUnreachable, "holds one moment only");
    }

    @Test
    void latestOfANamedLogIsPinnedAsATime() {
        given.log();
        given.backup("base", "Full", 10, "");

        assertThat(value(given.plan("log", "", to("latest"))).choice().restoreTime())
                .isEqualTo(at(60).toString());
        assertThat(value(given.plan("log", "", to(at(50)))).choice()).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"label", "report", "pod"})
    void twoDatabasesOfOneNameAreRefusedUntilOneIsNamed(String evidence) {
        for (String id : List.of("lost", "recreated")) {
            Backup backup = given.backup(
                    "of-" + id,
                    "Full",
                    id.length(),
                    evidence.equals("report")
                            ? "extras: [{rekindle.dev/database-id: %s}]".formatted(id)
                            : "target: {selectedTargetPods: [%s-0]}".formatted(id));
            backup.getMetadata().getLabels().remove(Labels.INSTANCE);
            if (evidence.equals("label")) {
                backup.getMetadata().getLabels().put(Labels.CLUSTER_UID, id);
            }
        }

        assertRefused(
                given.planByPolicy("", ONE_CLAIM),
                Reason.SourceAmbiguous,
                "2 different databases",
                "lost (newest Backup of-lost",
                "databaseId");
        assertThat(chain("databaseId: lost", ONE_CLAIM)).containsExactly("of-lost");
        assertRefused(given.planByPolicy("databaseId: typo", ONE_CLAIM), Reason.BackupNotFound, "lost, recreated");
    }

    @Test
    void aLogIsNeverReplayedOntoTheBaseOfAnotherDatabaseOrTarget() {
        given.backup(
                "log",
                "Continuous",
                0,
                "timeRange: {start: '%s', end: '%s'}, target: {name: a}, extras: [{rekindle.dev/database-id: '1'}]"
                        .formatted(at(0), at(60)));
        given.backup("own", "Full", 10, "target: {name: a}");
        given.backup("other-target", "Full", 20, "target: {name: b}");
        given.backup("other-database", "Full", 30, "target: {name: a}, extras: [{rekindle.dev/database-id: '2'}]");

        assertThat(value(given.plan("log", "", to(at(50)))).backups().get(0).name())
                .isEqualTo("own");
    }

    @Test
    void anotherTargetsNewerBackupIsNeverChosen() {
        given.backup("of-a", "Full", 0, "target: {name: a}");
        given.backup("of-b", "Full", 10, "target: {name: b}");
        given.backup("unnamed", "Full", 20, "");

        assertThat(chain("sourceTargetName: a", ONE_CLAIM)).containsExactly("of-a");
        assertRefused(given.planByPolicy("", ONE_CLAIM), Reason.SourceTargetAmbiguous, "a, b");
        assertRefused(given.planByPolicy("sourceTargetName: c", ONE_CLAIM), Reason.SourceTargetUnknown, "a, b");
    }

    @Test
    void anotherVolumesNewerBackupIsNeverChosen() {
        given.backup("data", "Full", 0, "");
        given.backup("conf", "Full", 10, ofVolumes("conf"));

        assertThat(chain("", ONE_CLAIM)).containsExactly("data");
        assertRefused(
                choose(Destination.Form.NEW_REPLICAS, new RestoreTime.None(), "data", "conf"),
                Reason.SourceAmbiguous,
                "none holds all of conf, data");
        assertRefused(
                given.planByPolicy("", ONE_CLAIM.replace("volumeSource: data", "mountPath: /data")),
                Reason.SourceAmbiguous,
                "Set method");
        given.backup("both", "Full", -10, ofVolumes("data", "conf"));
        assertThat(value(choose(Destination.Form.NEW_REPLICAS, new RestoreTime.None(), "data", "conf"))
                        .backup()
                        .name())
                .isEqualTo("both");
        assertThat(value(choose(Destination.Form.NEW_CLUSTER, new RestoreTime.None()))
                        .warnings())
                .singleElement()
                .asString()
                .contains("Backup conf holds fewer of the volumes");
    }

    @Test
    void dumpsOfDifferentDatabasesOfOneServerAreRefused() {
        for (String database : List.of("orders", "billing")) {
            given.dump(database, database.length())
                    .setSpec(new Backup.Spec(
                            "policy", "logical", null, List.of(new Parameter("database", database)), null, null));
        }

        assertRefused(given.planByPolicy("", INTO_PODS), Reason.SourceAmbiguous, "different parameters");
    }

    @Test
    void aSelectiveBackupFillsClaimsOnlyIfItsMethodIsNamed() {
        given.backup("whole", "Full", 0, "");
        given.backup("part", "Selective", 10, "");

        assertThat(chain("", ONE_CLAIM)).containsExactly("whole");
        assertThat(chain("method: Selective", ONE_CLAIM)).containsExactly("part");
    }

    @Test
    void aBrokenChainIsPassedOverWithAWarningButAMissingActionSetIsAwaited() {
        given.backup("base", "Full", 0, "");
        given.incremental("orphan", 10, "gone");

        assertThat(value(given.planByPolicy("", ONE_CLAIM)).warnings())
                .singleElement()
                .asString()
                .contains("Backup orphan", "its parent gone does not exist");
        given.backup("newest", "uninstalled", 20, "");
        assertWaits(given.planByPolicy("", ONE_CLAIM), Reason.ActionSetNotFound, "uninstalled");
    }

    @Test
    void aBackupFarSmallerThanTheOneBeforeGetsAWarning() {
        given.backup("monday", "Full", 0, "totalSize: 100Mi");
        given.backup("tuesday", "Full", 10, "totalSize: 60Mi");
        assertThat(value(given.planByPolicy("", ONE_CLAIM)).warnings()).isEmpty();

        given.backup("wednesday", "Full", 20, "totalSize: '4096'");
        assertThat(value(given.planByPolicy("", ONE_CLAIM)).warnings())
                .singleElement()
                .asString()
                .contains("wednesday has 4.0 KiB", "60.0 MiB of Backup tuesday");
    }

    @Test
    void withoutSuitableDataItWaitsOnlyForABackupThatIsUnderWay() {
        assertRefused(given.planByPolicy("", ONE_CLAIM), Reason.BackupNotFound, "rekindle import");
        given.dump("dump", 0);
        assertRefused(given.planByPolicy("", ONE_CLAIM), Reason.NothingToRestore, "Backup dump fills no volume");
        given.backup("first", "Full", 10, "phase: Running");
        assertWaits(given.planByPolicy("", ONE_CLAIM), Reason.BackupNotReady, "Backup first");
    }

    @Test
    void aBackupsNameLeavesNothingForMethodToChoose() {
        given.full("");

        assertRefused(given.planByPolicy("name: nightly", ONE_CLAIM), Reason.InvalidSpec, "names both");
        assertRefused(
                given.plan("nightly, method: Full", "", ONE_CLAIM).map(RestorePlan::backups),
                Reason.InvalidSpec,
                "name the policy instead");
    }

    @Test
    void aMethodThatMayStoreOnlySettingsIsNeverChosenUnasked() {
        Backup data = given.backup("data", "Full", 0, "totalSize: 5Mi");
        Backup settings = given.backup("settings", "Full", 10, "totalSize: '900'");
        settings.setSpec(new Backup.Spec("policy", "rebuild", null, List.of(), null, null));
        assertRefused(
                given.planByPolicy("", ONE_CLAIM), Reason.SourceAmbiguous, "method rebuild may not hold the database");
        assertThat(chain("method: Full", ONE_CLAIM)).containsExactly("data");

        settings.setStatus(settings.status().withTotalSize("4Mi"));
        assertThat(chain("", ONE_CLAIM)).containsExactly("settings");
        data.getMetadata().getLabels().put(Labels.SCHEDULE, "nightly");
        assertRefused(given.planByPolicy("", ONE_CLAIM), Reason.SourceAmbiguous, "not scheduled");
    }

    @Test
    void aRecreatedClusterIsNotScaledOutFromItsPredecessor() {
        given.full("").getMetadata().getLabels().put(Labels.CLUSTER_UID, "old");
        Function<String, Verdict<Selection>> forCluster = uid -> new PolicyChoice(
                        new BackupCatalog(given.library()),
                        new RestoreSpec.BackupRef(null, "prod", null, "policy", null, null),
                        new RestoreTime.None(),
                        new Destination(
                                Destination.Form.NEW_REPLICAS,
                                Set.of("data"),
                                Optional.of(new Destination.ExistingCluster(new ObjectKey("prod", "shop"), uid))),
                        at(600))
                .choose();

        assertThat(forCluster.apply("old").obstacle()).isEmpty();
        assertRefused(
                forCluster.apply("new"),
                Reason.SourceAmbiguous,
                "earlier Cluster of the same name",
                "databaseId to old");
    }

    @Test
    void aLogThatFailedOrNeverReportedIsNotUsedAndTheFailedOneIsNamed() {
        given.backup("base", "Full", 10, "");
        given.log("failed", "Failed", 0, 60);
        given.backup("silent", "Continuous", 90, "startTimestamp: '%s'".formatted(at(0)));

        assertThat(chain("", ONE_CLAIM)).containsExactly("base");
        assertThat(value(given.planByPolicy("", ONE_CLAIM)).warnings())
                .singleElement()
                .asString()
                .contains("Continuous Backup failed reaches " + at(60));
    }

    @Test
    void anEstimatedLogNeedsATime() {
        given.log().getMetadata().setAnnotations(Map.of(Labels.ESTIMATED_RANGE, "true"));
        given.backup("base", "Full", 10, "");

        assertRefused(given.planByPolicy("", to("latest")), Reason.RestoreTimeUnreachable, "estimated", "Give a time");
        assertThat(value(given.planByPolicy("", to(at(50)))).warnings())
                .singleElement()
                .asString()
                .contains("may end earlier");
    }
}
