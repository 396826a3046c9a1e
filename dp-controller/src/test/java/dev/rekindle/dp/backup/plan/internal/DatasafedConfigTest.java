package dev.rekindle.dp.backup.plan.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The expected texts are those from which gopkg.in/ini.v1 1.67.0, datasafed's parser, reads the value unchanged. */
class DatasafedConfigTest {
    private static void assertWritten(String value, String quote) {
        String text = DatasafedConfig.write(Map.of("key", value));

        assertThat(text).isEqualTo("[storage]\nkey = " + quote + value + quote + "\n");
        assertThat(DatasafedConfig.read(text, "key")).contains(value);
    }

    @ParameterizedTest
    @ValueSource(strings = {"wJal/K7+x=", "a b", "a\\b", "\"a", "'a'b'", "a`b`", "%(root)s", "$HOME", "pässe"})
    void aValueThatTheParserKeepsStaysBare(String value) {
        assertWritten(value, "");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a#b",
                ";a",
                "a\\",
                "\"a\"",
                "'a'",
                "`a",
                "\"\"\"a",
                "a\"\"\"#\"",
                "a\u00a0",
                "a\nb\"\"\"",
                "a`\r\n[b]"
            })
    void aValueThatTheParserWouldChangeIsQuoted(String value) {
        assertWritten(value, "\"\"\"");
    }

    @Test
    void backticksAreUsedWhereDoubleQuotesWouldEndTheValueEarly() {
        assertWritten("a\"\"\"\nb`", "`");
        assertThat(DatasafedConfig.canHold("a\"\"\"\n`\nb")).isFalse();
    }

    @Test
    void whiteSpaceAroundAValueStaysOutsideTheQuotes() {
        assertThat(DatasafedConfig.write(Map.of("key", " a#b "))).endsWith("key = \"\"\"a#b\"\"\"\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"61ff62", "c3a4", "c3a4c3", "edb280", "f09f9280", "efbfbd80"})
    void bytesSurviveBesideTextThatIsNotAscii(String hex) {
        String text = "ä" + DatasafedConfig.textOf(HexFormat.of().parseHex(hex));

        assertThat(HexFormat.of().formatHex(DatasafedConfig.bytesOf(text)))
                .isEqualTo(HexFormat.of().formatHex("ä".getBytes(UTF_8)) + hex);
    }
}
