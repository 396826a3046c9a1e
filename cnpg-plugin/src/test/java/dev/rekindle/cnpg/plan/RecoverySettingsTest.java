package dev.rekindle.cnpg.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class RecoverySettingsTest {
    @Test
    void onlyCloudNativePgsSettingsLeaveTheAutoConfiguration() {
        assertThat(
                        RecoverySettings.withoutRecovery(
                                "work_mem = '7MB'\n RESTORE_COMMAND='x'\nrecovery_target_time = 'y'\narchive_command = 'z'\narchive_timeout = 5"))
                .isEqualTo("work_mem = '7MB'\narchive_timeout = 5\n");
    }

    @Test
    void theRestoreCommandRepeatsUntilTheFileIsMarkedAbsent() {
        assertThat(RecoverySettings.forReplay("/spool/absent"))
                .contains("restore_command = '", "; until ", "do test -e /spool/absent/%f && exit 1;");
    }

    @Test
    void aSpoolDirectoryThatTheShellWouldSplitIsRefused() {
        assertThatThrownBy(() -> RecoverySettings.forReplay("/my spool/absent"))
                .hasMessageContaining("SPOOL_DIRECTORY");
    }
}
