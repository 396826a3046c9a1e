package dev.rekindle.dp.plan.internal;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.kube.model.Claims;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The sizes of Backups, for people to read. */
public final class Sizes {

    private static final List<String> UNITS = List.of("KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

    private Sizes() {}

    /** The bytes that the Backup's script reported, if it reported any. */
    public static Optional<Long> of(Backup backup) {
        return Claims.bytes(backup.status().totalSize()).map(BigDecimal::longValue);
    }

    /** A guess at the size of a claim for the Backup, in GiB. Stored data is compressed, and a database needs room to work in. */
    public static long roomFor(Backup backup) {
        return of(backup).orElse(0L) / ((1L << 30) / 5) + 1;
    }

    public static String text(long bytes) {
        int power = bytes < 1024 ? 0 : (63 - Long.numberOfLeadingZeros(bytes)) / 10;
        return power == 0
                ? bytes + " B"
                : String.format(Locale.ROOT, "%.1f %s", bytes / Math.pow(1024, power), UNITS.get(power - 1));
    }

    public static Map<String, Long> byName(List<Backup> backups) {
        Map<String, Long> sizes = new TreeMap<>();
        backups.forEach(backup -> of(backup).ifPresent(bytes -> sizes.put(backup.name(), bytes)));
        return sizes;
    }
}
