package dev.rekindle.cnpg.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.cnpg.plan.Exit;
import java.io.BufferedReader;
import java.io.StringReader;
import java.util.Map;
import java.util.concurrent.ForkJoinPool;
import org.junit.jupiter.api.Test;

class ProcessRunnerTest {
    private static String logOf(String standardError) {
        Map<String, String> variables = Map.of("PGBACKREST_REPO1_S3_KEY_SECRET", "open-sesame");
        return new ProcessRunner(
                        variables, ExactVariables.NONE, ArchiveConfiguration.LogLevel.off, ForkJoinPool.commonPool())
                .readLog("archive-get", new BufferedReader(new StringReader(standardError)));
    }

    @Test
    void aWarningAboutARepositorySurvivesALongLog() {
        String log = logOf("chatter\nWARN: repo2: [HostConnectError] refused\n" + "detail\n".repeat(500));

        assertThat(log).doesNotContain("chatter").hasLineCount(41);
        assertThat(new Exit("archive-get", 1, "", log).definitelyAbsent()).isFalse();
    }

    @Test
    void aCredentialInTheLogIsMasked() {
        assertThat(logOf("ERROR: open-sesame was rejected"))
                .contains("was rejected")
                .doesNotContain("open-sesame");
    }

    @Test
    void theSecretPartOfASharedAccessSignatureIsHiddenOnItsOwn() {
        ProcessRunner runner = new ProcessRunner(
                Map.of("PGBACKREST_REPO1_AZURE_KEY", "sv=2019-12-12&sig=c2lnbmVk=&sp=r"),
                null,
                ArchiveConfiguration.LogLevel.warn,
                null);

        assertThat(runner.mask("invalid pair 'sig=c2lnbmVk='")).doesNotContain("c2lnbmVk");
    }
}
