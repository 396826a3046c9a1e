package dev.rekindle.cnpg.sidecar;

import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.wire.MetricsWire;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The backup metrics of one instance. A scrape is answered from memory, and leaves out values that are not known
 * yet.
 */
final class BackupMetrics {
    private static final Duration REFRESH_INTERVAL = Duration.ofMinutes(5);

    private enum Gauge {
        FIRST_RECOVERABLE("The earliest time that the stanza can be restored to"),
        LAST_BACKUP("When the newest backup in the stanza ended"),
        LAST_FAILED_BACKUP("When a backup last failed in this Pod");

        private final String help;

        Gauge(String help) {
            this.help = help;
        }

        String metric() {
            return "rekindle_pgbackrest_" + name().toLowerCase(Locale.ROOT) + "_timestamp_seconds";
        }
    }

    private final Map<Gauge, Instant> values = new EnumMap<>(Gauge.class);
    private Instant nextRefresh = Instant.EPOCH;

    static MetricsWire.Definitions definitions() {
        MetricsWire.Definitions.Builder definitions = MetricsWire.Definitions.newBuilder();
        for (Gauge gauge : Gauge.values()) {
            definitions
                    .addMetricsBuilder()
                    .setFqName(gauge.metric())
                    .setHelp(gauge.help)
                    .getValueTypeBuilder()
                    .setType(MetricsWire.Definitions.Type.TYPE_GAUGE);
        }
        return definitions.build();
    }

    synchronized MetricsWire.Samples samples() {
        MetricsWire.Samples.Builder samples = MetricsWire.Samples.newBuilder();
        values.forEach((gauge, time) ->
                samples.addMetricsBuilder().setFqName(gauge.metric()).setValue((double) time.getEpochSecond()));
        return samples.build();
    }

    /**
     * Returns true to one caller in each interval. That caller must read the catalog and pass it to {@link #update}.
     */
    synchronized boolean claimRefresh() {
        boolean due = Instant.now().isAfter(nextRefresh);
        if (due) {
            nextRefresh = Instant.now().plus(REFRESH_INTERVAL);
        }
        return due;
    }

    /** Takes the backup times from the catalog. Without a backup both are 0, so that an alert on their age fires. */
    synchronized void update(Catalog catalog) {
        List<Catalog.Entry> backups = catalog.backups();
        values.put(
                Gauge.FIRST_RECOVERABLE,
                backups.isEmpty() ? Instant.EPOCH : backups.get(0).stopped());
        values.put(
                Gauge.LAST_BACKUP,
                backups.isEmpty()
                        ? Instant.EPOCH
                        : backups.get(backups.size() - 1).stopped());
    }

    synchronized void backupFailed() {
        values.put(Gauge.LAST_FAILED_BACKUP, Instant.now());
    }
}
