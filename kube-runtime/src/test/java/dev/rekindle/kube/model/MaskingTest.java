package dev.rekindle.kube.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MaskingTest {
    private static String masked(String log) {
        PodSpec pod = Json.readYaml(
                "containers: [{name: restore, env: [{name: DP_BACKUP_NAME, value: nightly}, {name: LICENCE, value: from-the-caller}]}]",
                PodSpec.class);
        Secret secret = new SecretBuilder()
                .addToData("password", encoded("hunter22"))
                .addToData("pin", encoded("42"))
                .addToData("conf", encoded("[storage]\naccess_key_id = AKIA1234\n"))
                .addToData("quoted", encoded("one = \"\"\"with#hash\"\"\"\ntwo = `line-one\nline-two`\n"))
                .build();
        return Masking.of(List.of(pod), Set.of("DP_BACKUP_NAME"), List.of(secret), List.of())
                .apply(log);
    }

    private static String encoded(String value) {
        return Base64.getEncoder().encodeToString(value.getBytes(UTF_8));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            login with hunter22 failed         | login with *** failed
            got aHVudGVyMjI=                   | got ***
            key AKIA1234 is unknown            | key *** is unknown
            signed by with#hash                | signed by ***
            from line-one to line-two          | from *** to ***
            using from-the-caller              | using ***
            pin 42 in line 1420                | pin *** in line 1420
            postgres://app:never-given@db/x    | postgres://app:***@db/x
            PGPASSWORD=never-given psql        | PGPASSWORD=*** psql
            cannot find nightly                | cannot find nightly
            """)
    void hidesWhatTheScriptWasGivenAndCommonForms(String log, String expected) {
        assertThat(masked(log)).isEqualTo(expected);
    }

    @Test
    void colourCodesCannotSplitACredential() {
        assertThat(masked("hunt\u001b[31mer22")).isEqualTo("***");
    }
}
