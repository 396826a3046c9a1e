package dev.rekindle.cnpg.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExitTest {
    @Test
    void onlyAMissThatEveryRepositoryConfirmsIsTheEndOfTheArchive() {
        assertThat(new Exit("archive-get", 1, "", "").definitelyAbsent()).isTrue();
        assertThat(new Exit("archive-get", 1, "", "WARN: repo2: [FileMissingError] unable to load info file")
                        .definitelyAbsent())
                .isTrue();
        assertThat(new Exit("archive-get", 1, "", "WARN: repo2: [HostConnectError] unable to connect")
                        .definitelyAbsent())
                .isFalse();
        assertThat(new Exit("archive-get", 103, "", "").definitelyAbsent()).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            49  | UNAVAILABLE         | No repository could be used
            50  | ABORTED             | Another backup
            28  | FAILED_PRECONDITION | belongs to another database
            56  | FAILED_PRECONDITION | take the backup again
            137 | FAILED_PRECONDITION | Raise the limit
            """)
    void aFailureHasAStatusAdviceAndPgBackRestsOwnWords(int code, PluginException.Code status, String advice) {
        Exit exit = new Exit("backup", code, "", "ERROR: the cause");

        assertThatThrownBy(exit::orThrow).hasMessageContainingAll("ended with " + code, advice, "ERROR: the cause");
        assertThat(exit.failure().code()).isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            103 | repo1: [ArchiveMismatchError] PostgreSQL version 18, system-id 7 do not match  | FAILED_PRECONDITION | belongs to another database
            103 | repo1: [FileMissingError] unable to load info file                             | FAILED_PRECONDITION | Check the stanza's name
            103 | repo1: [CryptoError] unable to load info file                                  | FAILED_PRECONDITION | encryptionKey
            103 | repo1: [HostConnectError] unable to connect                                    | UNAVAILABLE         | No repository could be used
            104 | repo2: [ProtocolError] HTTP request failed with 403                            | UNAVAILABLE         | Not every repository
            104 | repo2: [ArchiveMismatchError] PostgreSQL version 18, system-id 7 do not match  | FAILED_PRECONDITION | belongs to another database
            """)
    void anExitCodeThatOnlySumsUpTheRepositoriesGetsTheAdviceForTheirError(
            int code, String log, PluginException.Code status, String advice) {
        PluginException failure = new Exit("archive-push", code, "", log).failure();
        assertThat(failure).hasMessageContaining(advice);
        assertThat(failure.code()).isEqualTo(status);
    }
}
