package dev.rekindle.cnpg.plan.internal;

import static dev.rekindle.cnpg.Samples.segment;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.cnpg.Samples;
import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.Segments;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A backup in these tests lies within one segment, and ends at that segment's number in seconds. */
class RecoveryWindowTest {
    private static final TimelineHistory FIRST = TimelineHistory.parse(1, "");

    /** The second timeline left the first in the middle of segment 5. */
    private static final TimelineHistory SECOND = TimelineHistory.parse(2, "1\t0/5800000\tno recovery target");

    private static Catalog.Entry backupIn(int number) {
        Instant stopped = Instant.ofEpochSecond(number);
        String lsn = "%X/%X".formatted(number / 256, number % 256 * Segments.USUAL_SIZE + 256);
        String name = FIRST.segmentName(number, Segments.USUAL_SIZE);
        return new Catalog.Entry("F" + number, "", 1, "18", "18-1", stopped, stopped, name, name, lsn, lsn, List.of());
    }

    private static String window(TimelineHistory history, Set<String> stored, String newestWal, int... backups)
            throws Exception {
        return new RecoveryWindow(history, Segments.USUAL_SIZE, stored::contains)
                .find(
                        IntStream.of(backups)
                                .mapToObj(RecoveryWindowTest::backupIn)
                                .toList(),
                        Optional.ofNullable(newestWal)
                                .map(name -> new RecoveryWindow.Archived(name, Instant.ofEpochSecond(900))))
                .map(found -> "%d to %d%s%s"
                        .formatted(
                                found.start().getEpochSecond(),
                                found.end().getEpochSecond(),
                                found.missingWal() == null ? "" : " lacks " + found.missingWal(),
                                found.strayWal() == null ? "" : " without " + found.strayWal()))
                .orElse("none");
    }

    private static Set<String> segments(int... numbers) {
        return IntStream.of(numbers).mapToObj(Samples::segment).collect(toSet());
    }

    @Test
    void theWindowRunsFromASecondAfterTheOldestBackupToTheNewestWal() throws Exception {
        assertThat(window(FIRST, segments(1, 2, 3, 4), segment(4), 1, 3)).isEqualTo("2 to 900");
    }

    @Test
    void withoutAKnownTimeOfTheWalItEndsWithTheNewestBackup() throws Exception {
        assertThat(window(FIRST, segments(1, 2, 3, 4), null, 1, 3)).isEqualTo("2 to 4");
    }

    @Test
    void aBackupWhoseFollowingWalHasExpiredIsOutsideIt() throws Exception {
        assertThat(window(FIRST, segments(1, 3, 4), segment(4), 1, 3)).isEqualTo("4 to 900");
    }

    @Test
    void aGapAfterTheNewestBackupEndsItAndIsNamed() throws Exception {
        assertThat(window(FIRST, segments(1, 2, 3, 5), segment(5), 1, 3)).isEqualTo("2 to 4 lacks " + segment(4));
    }

    @Test
    void aBackupThatLacksItsOwnWalDoesNotCount() throws Exception {
        assertThat(window(FIRST, segments(1, 2), null, 1, 3)).isEqualTo("2 to 2");
        assertThat(window(FIRST, segments(4), segment(4), 3)).isEqualTo("none");
        assertThat(window(FIRST, segments(4), segment(4))).isEqualTo("none");
    }

    @Test
    void itFollowsAFailoverAndPassesOverWhatTheFailoverAbandoned() throws Exception {
        Set<String> stored = new HashSet<>(segments(3, 4, 6));
        stored.addAll(List.of("000000020000000000000005", "000000020000000000000006"));

        assertThat(window(SECOND, stored, "000000020000000000000006", 3, 6)).isEqualTo("4 to 900");
        assertThat(window(SECOND, stored, "000000020000000000000006", 6)).isEqualTo("none");
        assertThat(window(SECOND, stored, segment(6), 3))
                .as("WAL on the abandoned timeline")
                .isEqualTo("4 to 4 without " + segment(6));
    }

    @Test
    void segmentNamesWrapAtFourGibibytes() throws Exception {
        assertThat(window(FIRST, Set.of(segment(255), "000000010000000100000000"), "000000010000000100000000", 255))
                .isEqualTo("256 to 900");
    }
}
