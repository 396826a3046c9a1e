package dev.rekindle.cnpg.sidecar;

import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.wire.MetricsWire;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The metrics. They are answered from memory, and one that is not known yet is left out. */
final class Freshness {
    private static final Duration TRUSTED_FOR = Duration.ofMinutes(5);

    private enum Moment {
        FIRST_RECOVERABLE("The earliest time that the stanza can be restored to"),
        LAST_BACKUP("When the newest backup in the stanza ended"),
        LAST_FAILED_BACKUP("When a backup last failed in this Pod");

        private final String help;

        Moment(String help) {
            this.help = help;
        }

        String metric() {
            return "rekindle_pgbackrest_" + name().toLowerCase(Locale.ROOT) + "_timestamp_seconds";
        }
    }

    private final Map<Moment, Instant> known = new EnumMap<>(Moment.class);
    private Instant nextLook = Instant.EPOCH;

    static MetricsWire.Definitions definitions() {
        MetricsWire.Definitions.Builder definitions = MetricsWire.Definitions.newBuilder();
        for (Moment moment : Moment.values()) {
            definitions
                    .addMetricsBuilder()
                    .setFqName(moment.metric())
                    .setHelp(moment.help)
                    .getValueTypeBuilder()
                    .setType(MetricsWire.Definitions.Type.TYPE_GAUGE);
        }
        return definitions.build();
    }

    synchronized MetricsWire.Samples samples() {
        MetricsWire.Samples.Builder samples = MetricsWire.Samples.newBuilder();
        known.forEach((moment, time) ->
                samples.addMetricsBuilder().setFqName(moment.metric()).setValue((double) time.getEpochSecond()));
        return samples.build();
    }

    /** True for one caller in each period, who then reads the catalog. */
    synchronized boolean claimLook() {
        boolean due = Instant.now().isAfter(nextLook);
        if (due) {
            nextLook = Instant.now().plus(TRUSTED_FOR);
        }
        return due;
    }

    /** With no backup both times are 0, so that an alert on their age fires. */
    synchronized void saw(Catalog catalog) {
        List<Catalog.Entry> backups = catalog.backups();
        known.put(
                Moment.FIRST_RECOVERABLE,
                backups.isEmpty() ? Instant.EPOCH : backups.get(0).stopped());
        known.put(
                Moment.LAST_BACKUP,
                backups.isEmpty()
                        ? Instant.EPOCH
                        : backups.get(backups.size() - 1).stopped());
    }

    synchronized void backupFailed() {
        known.put(Moment.LAST_FAILED_BACKUP, Instant.now());
    }
}
