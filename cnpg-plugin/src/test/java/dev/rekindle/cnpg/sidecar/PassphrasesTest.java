package dev.rekindle.cnpg.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.cnpg.PostgresCluster;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PassphrasesTest {
    private static final byte[] SPECIAL = {
        'p', (byte) 0xc3, (byte) 0xa4, (byte) 0x81, (byte) 0xff, '\\', 'n', '%', '$', '\n'
    };

    private final Passphrases passphrases = new Passphrases();
    private ExactVariables chosen;

    /**
     * Opens two repositories of a stand-in. The arguments are their status codes with the exact and the mangled pass
     * phrase.
     */
    private Set<String> exactVariables(byte[] passphrase, List<Integer> withExact, List<Integer> withMangled)
            throws Exception {
        passphrases.open(Map.of(1, passphrase, 2, passphrase), variables -> {
            chosen = variables;
            PgBackRestStandIn pgBackRest = new PgBackRestStandIn("");
            List<Integer> codes = variables.values().isEmpty() ? withMangled : withExact;
            pgBackRest.on(
                    "info",
                    line -> PgBackRestStandIn.info("repo: [{key: 1, status: {code: %d}}, {key: 2, status: {code: %d}}]"
                            .formatted(codes.get(0), codes.get(1))));
            return pgBackRest.resolve(null, new PostgresCluster.Use(PostgresCluster.Role.ARCHIVE, "own", ""));
        });
        return chosen.values().keySet();
    }

    @Test
    void everyByteReachesTheChildProcess() throws Exception {
        Process child = new ExactVariables(Map.of("PASS", SPECIAL))
                .applyTo(new ProcessBuilder("sh", "-c", "printf %s \"$PASS\""))
                .start();
        assertThat(child.getInputStream().readAllBytes()).isEqualTo(SPECIAL);
    }

    @Test
    void anAsciiPassPhraseNeedsNoLookAtTheRepository() throws Exception {
        assertThat(exactVariables("plain".getBytes(UTF_8), List.of(), List.of()))
                .isEmpty();
    }

    @Test
    void onlyARepositoryThatTheMangledFormOpensKeepsItAndIsNotAskedAgain() throws Exception {
        assertThat(exactVariables(SPECIAL, List.of(99, 0), List.of(0, 99)))
                .containsExactly("PGBACKREST_REPO2_CIPHER_PASS");
        assertThat(exactVariables(SPECIAL, List.of(), List.of())).containsExactly("PGBACKREST_REPO2_CIPHER_PASS");
    }

    @Test
    void aRepositoryThatIsDownOrEmptyGetsTheExactFormAndIsAskedAgain() throws Exception {
        assertThat(exactVariables(SPECIAL, List.of(99, 0), List.of(99, 99))).hasSize(2);
        assertThat(exactVariables(SPECIAL, List.of(1, 0), List.of(1, 99))).hasSize(2);
        assertThat(exactVariables(SPECIAL, List.of(99, 0), List.of(0, 99))).hasSize(1);
    }

    @Test
    void anOutageThatPassesBetweenTheTwoLooksDoesNotGiveANewStanzaTheMangledForm() throws Exception {
        assertThat(exactVariables(SPECIAL, List.of(99, 0), List.of(1, 99))).hasSize(2);
    }
}
