package dev.rekindle.api.restore;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.internal.RestoreTime;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RestoreTimeTest {

    private static RestoreTime parse(String text) {
        return ((Verdict.Go<RestoreTime>) RestoreTime.parse("restoreTime", text)).value();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2026-03-05T06:30:00Z",
                "2026-03-05 06:30:00+00",
                "2026-03-05 14:30:00+08",
                "2026-03-05 12:00:00+05:30",
                "2026-03-05 12:00:00 +0530",
                "2026-03-04 22:30:00-08",
                "2026-03-05 06:30:00 UTC",
                "2026-03-05t06:30:00z",
                "2026-03-05T06:30Z",
                " 2026-03-05 06:30:00.000+00 ",
                "Mar 05,2026 14:30:00 UTC+0800"
            })
    void everySpellingWithAZoneGivesTheSameMoment(String text) {
        assertThat(parse(text).moment()).contains(Instant.parse("2026-03-05T06:30:00Z"));
        assertThat(parse(text).rounding()).isEmpty();
    }

    @Test
    void aFractionIsRoundedDownWithAWarning() {
        RestoreTime time = parse("2026-03-05 07:30:00.987654+01");

        assertThat(time.moment()).contains(Instant.parse("2026-03-05T06:30:00Z"));
        assertThat(time.rounding().orElseThrow()).contains("stops at 2026-03-05T06:30:00Z", "06:30:00.987654Z");
    }

    @Test
    void latestAndNoTimeAreNoMoments() {
        assertThat(parse("latest")).isEqualTo(new RestoreTime.Latest());
        assertThat(parse(null)).isEqualTo(new RestoreTime.None());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        2026-03-05 06:30:00        | has no time zone
        2026-03-05T06:30:00.5      | has no time zone
        2026-03-05 06:30:00 CST    | by an abbreviation
        2026-02-30 06:30:00+00     | not a valid date and time
        2026-03-05 06:30:00+99     | not a valid date and time
        2026-03-05                 | not a valid date and time
        """)
    void aRefusalNamesItsCause(String text, String cause) {
        assertThat(RestoreTime.parse("restoreTime", text)
                        .obstacle()
                        .orElseThrow()
                        .message())
                .contains("restoreTime", text, cause);
    }
}
