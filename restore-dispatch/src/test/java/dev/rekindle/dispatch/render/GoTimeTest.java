package dev.rekindle.dispatch.render;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GoTimeTest {
    private static final OffsetDateTime TIME = OffsetDateTime.parse("2026-03-05T14:07:09+05:30");

    /** The expected texts are what Go's own time.Format prints. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2006-01-02T15:04:05Z07:00 | 2026-03-05T14:07:09+05:30 | 2026-03-05T08:37:09Z
            2006-01-02T15:04:05.999999999Z07:00 | 2026-03-05T14:07:09+05:30 | 2026-03-05T08:37:09Z
            2006-01-02 15:04:05 | 2026-03-05 14:07:09 | 2026-03-05 08:37:09
            2006-01-02 15:04:05 MST | 2026-03-05 14:07:09 +0530 | 2026-03-05 08:37:09 UTC
            Mon Jan _2 15:04:05 2006 | Thu Mar  5 14:07:09 2026 | Thu Mar  5 08:37:09 2026
            Monday, 02-Jan-06 15:04:05 MST | Thursday, 05-Mar-26 14:07:09 +0530 | Thursday, 05-Mar-26 08:37:09 UTC
            Mon, 02 Jan 2006 15:04:05 -0700 | Thu, 05 Mar 2026 14:07:09 +0530 | Thu, 05 Mar 2026 08:37:09 +0000
            3:04PM | 2:07PM | 8:37AM
            Jan _2 15:04:05.000 | Mar  5 14:07:09.000 | Mar  5 08:37:09.000
            January 2, 06 at 3:4:5pm -07 | March 5, 26 at 2:7:9pm +05 | March 5, 26 at 8:37:9am +00
            20060102T150405Z0700 | 20260305T140709+0530 | 20260305T083709Z
            (__2) 002 _2006 -07:00:00 -070000 | ( 64) 064 _2026 +05:30:00 +053000 | ( 64) 064 _2026 +00:00:00 +000000
            Month of Janus | Month of Janus | Month of Janus
            """)
    void formatsAsGoDoes(String layout, String shifted, String inUtc) {
        assertThat(GoTime.format(layout, TIME)).isEqualTo(shifted);
        assertThat(GoTime.format(layout, TIME.withOffsetSameInstant(ZoneOffset.UTC)))
                .isEqualTo(inUtc);
    }
}
