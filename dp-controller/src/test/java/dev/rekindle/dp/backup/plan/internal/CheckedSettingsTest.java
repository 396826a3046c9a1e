package dev.rekindle.dp.backup.plan.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.kube.model.Conditions;
import io.fabric8.kubernetes.api.model.Condition;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class CheckedSettingsTest {
    private static final BackupRepo REPO =
            Json.readYaml("metadata: {name: s3, uid: u, generation: 1}", BackupRepo.class);
    private static final CheckedSettings OLD_KEY = CheckedSettings.of(REPO, "key = old");
    private static final CheckedSettings NEW_KEY = CheckedSettings.of(REPO, "key = new");

    private static Conditions passed(String message) {
        return new Conditions(List.of(), REPO, Instant.EPOCH).met(CheckedSettings.RESULT, "Passed", message);
    }

    @Test
    void aResultCountsOnlyForTheSettingsThatWereCheckedWhateverItsMessageSays() {
        List<Condition> recorded =
                OLD_KEY.recordIn(passed("This names " + NEW_KEY.jobName())).list();
        assertThat(OLD_KEY.resultIn(recorded)).isPresent();
        assertThat(NEW_KEY.resultIn(recorded)).isEmpty();
    }

    @Test
    void aResultThatTheFirstReleaseStoredStillCounts() {
        List<Condition> stored = passed("Job %s wrote, read and deleted a file.".formatted(OLD_KEY.jobName()))
                .list();
        assertThat(OLD_KEY.resultIn(stored)).isPresent();
        assertThat(NEW_KEY.resultIn(stored)).isEmpty();
    }
}
