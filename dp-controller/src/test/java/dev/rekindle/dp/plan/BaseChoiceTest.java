package dev.rekindle.dp.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.RestorePlan;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Which Backup a log is replayed onto, where one policy has several methods. */
class BaseChoiceTest {
    private final Given given = new Given();

    private List<String> chain() {
        return Given.value(given.plan("log", "", "restoreTime: '" + Given.at(50) + "', " + Given.ONE_CLAIM))
                .backups()
                .stream()
                .map(RestorePlan.PinnedBackup::name)
                .toList();
    }

    private void labelledFull(Backup backup) {
        backup.getMetadata().getLabels().put(Labels.BACKUP_TYPE, "Full");
    }

    @Test
    void aNewerDumpIsPassedOverThoughItsMethodMountsTheSameVolume() {
        given.log();
        given.backup("physical", "Full", 10, "");
        labelledFull(given.backup("dump", "logical", 20, ""));

        assertThat(chain()).containsExactly("physical", "log");
    }

    @Test
    void aNewerBackupOfAnotherVolumeIsPassedOver() {
        given.log();
        given.backup("physical", "Full", 10, "");
        given.backup(
                "settings",
                "Full",
                20,
                "backupMethod: {name: m, actionSetName: Full, targetVolumes: {volumeMounts: [{name: conf, mountPath: /conf}]}}");

        assertThat(chain()).containsExactly("physical", "log");
    }

    @Test
    void aLogThatIsLoadedIntoAPodGetsABaseThatFillsTheClaims() {
        given.actionSet(
                "Continuous", "{backupType: Continuous, restore: {postReady: [{job: %s}]}}".formatted(Given.SCRIPT));
        given.log();
        given.backup("physical", "Full", 10, "");
        labelledFull(given.backup("dump", "logical", 20, ""));
        Function<String, String> base =
                spec -> Given.value(given.plan("log", "", "restoreTime: '" + Given.at(50) + "', " + spec))
                        .backups()
                        .get(0)
                        .name();

        assertThat(base.apply(Given.ONE_CLAIM + ", " + Given.INTO_PODS)).isEqualTo("physical");
        assertThat(base.apply(Given.INTO_PODS)).isEqualTo("dump");
    }

    @Test
    void withOnlyADumpTheRefusalSaysWhyItIsNoBase() {
        given.log();
        labelledFull(given.backup("dump", "logical", 20, ""));

        Given.assertRefused(
                given.plan("log", "", "restoreTime: '" + Given.at(50) + "', " + Given.ONE_CLAIM),
                Reason.RestoreTimeUnreachable,
                "dump (fills no volume)");
    }
}
