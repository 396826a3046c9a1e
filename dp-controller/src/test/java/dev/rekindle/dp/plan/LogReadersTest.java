package dev.rekindle.dp.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.dp.plan.internal.BackupCatalog;
import dev.rekindle.dp.plan.internal.LogReaders;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The log is a day long at its end, so it is pruned up to noon. */
class LogReadersTest {
    private static final int END = 24 * 60;

    private final Given given = new Given();
    private final Backup log = given.log("log", "Running", 0, END);

    @BeforeEach
    void anOldAndANewBase() {
        given.backup("old", "Full", 30, "");
        given.backup("new", "Full", 600, "");
    }

    private Restore restoreTo(int minute, int ageInMinutes) {
        Restore restore =
                Given.restore("log", "", "restoreTime: '%s', %s".formatted(Given.at(minute), Given.ONE_CLAIM));
        restore.getMetadata().setCreationTimestamp(Given.at(END - ageInMinutes).toString());
        return restore;
    }

    private Restore planned(Restore restore) {
        restore.setStatus(
                restore.status().withPlan(Given.value(given.draft(restore)).plan()));
        return restore;
    }

    private boolean pruningGoesOn(Restore reader) {
        return new LogReaders(new BackupCatalog(given.library()), log, List.of(reader), List.of(), Given.at(END))
                .canDoWith(Duration.ofDays(1));
    }

    @Test
    void onlyARestoreWhoseBaseIsAboutToExpireStopsThePruning() {
        assertThat(pruningGoesOn(planned(restoreTo(700, 5)))).isTrue();
        assertThat(pruningGoesOn(planned(restoreTo(100, 5)))).isFalse();
    }

    @Test
    void aRestoreThatWaitsForItsPlanMayNeedTheOldestBase() {
        assertThat(pruningGoesOn(restoreTo(700, 0))).isTrue();
        assertThat(pruningGoesOn(restoreTo(700, 5))).isFalse();
    }
}
