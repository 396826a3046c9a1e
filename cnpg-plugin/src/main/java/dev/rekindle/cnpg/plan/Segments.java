package dev.rekindle.cnpg.plan;

import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Recognises and counts the names of WAL files. */
public final class Segments {
    public static final long USUAL_SIZE = 16L << 20;
    private static final Pattern SEGMENT = Pattern.compile("[0-9A-F]{24}");
    private static final Pattern ANY =
            Pattern.compile("[0-9A-F]{24}(\\.partial|\\.[0-9A-F]{8}\\.backup)?|[0-9A-F]{8}\\.history");

    private Segments() {}

    public static boolean isSegment(String name) {
        return SEGMENT.matcher(name).matches();
    }

    /** Whether PostgreSQL archives files of this name. */
    public static boolean isWalFile(String name) {
        return ANY.matcher(name).matches();
    }

    /**
     * The endless sequence of this segment and those that follow it on its timeline. The last eight digits of a name
     * wrap at every 4 GiB, so the segment size matters.
     */
    public static Stream<String> from(String first, long size) {
        long perLog = (1L << 32) / size;
        long number = numberOf(first, size);
        return Stream.concat(
                Stream.of(first),
                LongStream.iterate(number + 1, next -> next + 1)
                        .mapToObj(next -> "%s%08X%08X".formatted(first.substring(0, 8), next / perLog, next % perLog)));
    }

    /** The segment's place in the WAL, counted from 0, whatever its timeline. */
    public static long numberOf(String segment, long size) {
        return Long.parseLong(segment.substring(8, 16), 16) * ((1L << 32) / size)
                + Long.parseLong(segment.substring(16), 16);
    }
}
