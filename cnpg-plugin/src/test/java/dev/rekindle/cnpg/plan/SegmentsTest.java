package dev.rekindle.cnpg.plan;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SegmentsTest {
    @Test
    void segmentNamesCarryByTheirSize() {
        assertThat(Segments.from("0000000200000003000000FF", 16L << 20).limit(2))
                .endsWith("000000020000000400000000");
        assertThat(Segments.from("0000000200000003000000FF", 1L << 20).limit(2)).endsWith("000000020000000300000100");
        assertThat(Segments.isWalFile("../00000002.history")).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "00000002.history",
                "000000010000000000000004.partial",
                "000000010000000000000004.00000028.backup"
            })
    void postgresqlArchivesMoreThanSegments(String name) {
        assertThat(Segments.isWalFile(name)).isTrue();
        assertThat(Segments.isSegment(name)).isFalse();
    }
}
