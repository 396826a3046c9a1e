package dev.rekindle.cnpg.plan;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.internal.TargetTime;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** PostgreSQL's settings for the replay after a restore. */
public final class RecoverySettings {
    /**
     * Matches the settings that CloudNativePG manages. The archive settings are included, because the source's own
     * archive_command could write into the source's archive.
     */
    private static final Pattern SET_BY_CLOUDNATIVEPG = Pattern.compile(
            "(?i)\\s*(restore_command|recovery_\\w+|primary_conninfo|primary_slot_name|promote_trigger_file|archive_(cleanup_command|command|library|mode))\\b.*|# Recovery settings.*");

    /**
     * The replay asks for a history file under its name with this suffix. CloudNativePG 1.29.1 and some older releases
     * refuse a name that ends in ".history" during a bootstrap, without asking the plugin. The replay would then wait
     * for ever.
     */
    private static final String HISTORY_SUFFIX = ".bootstrap";

    /** The first major version that reads WAL ahead of the replay. */
    private static final int READS_AHEAD = 15;

    private RecoverySettings() {}

    /** Gives the WAL file that a request from {@link #forReplay}'s command, or from any other caller, asks for. */
    public static String walFileOf(String requested) {
        return requested.replace(".history" + HISTORY_SUFFIX, ".history");
    }

    /**
     * Builds the settings that a replay to this target needs beside {@link #forReplay}. CloudNativePG replaces them
     * after the recovery.
     *
     * @param version PostgreSQL's major version, as pgBackRest gives it
     */
    public static String forTarget(PostgresCluster.Target target, String version) {
        boolean stopsEarly = target.immediate()
                || Stream.of(target.time(), target.lsn(), target.xid(), target.name())
                        .anyMatch(part -> !part.isEmpty());
        // Reading ahead could meet a hole that lies beyond the target, and wait there before the target is replayed.
        boolean wouldReadAhead = stopsEarly && version.matches("\\d{1,4}") && Integer.parseInt(version) >= READS_AHEAD;
        // PostgreSQL reads a time without a zone in its own zone, and the backup was chosen for that time in UTC.
        return (wouldReadAhead ? "recovery_prefetch = off\n" : "")
                + (TargetTime.lacksZone(target.time()) ? "timezone = 'UTC'\n" : "");
    }

    /**
     * Whether the text of postgresql.auto.conf sets a time zone other than UTC, which would override {@link
     * #forTarget}.
     */
    public static boolean setsAnotherZone(String autoConf) {
        return autoConf.lines()
                .anyMatch(line -> line.matches("(?i)\\s*timezone\\b.*")
                        && !line.matches("(?i).*[=\\s']((Etc/)?(UTC|GMT))'?\\s*"));
    }

    /**
     * Removes the recovery and archive settings from the text of postgresql.auto.conf, and keeps the rest. That file
     * overrides CloudNativePG's files, so it must not set anything that CloudNativePG sets.
     */
    public static String withoutRecovery(String autoConf) {
        return autoConf.lines()
                .filter(SET_BY_CLOUDNATIVEPG.asMatchPredicate().negate())
                .map(line -> line + "\n")
                .collect(joining());
    }

    /**
     * Builds the settings for the replay. CloudNativePG's wal-restore command fails in the same way for an absent
     * file and for a dead sidecar, and PostgreSQL takes either for the end of the archive and promotes. So the
     * command is repeated until the sidecar has written a marker that the file is absent.
     *
     * @param absences the directory of those markers
     */
    public static String forReplay(String absences) {
        if (!absences.matches("[\\w./-]+")) {
            throw PluginException.refusal(
                    "SPOOL_DIRECTORY may hold only letters, digits and _./- but leads to %s. Leave it unset on the Cluster."
                            .formatted(absences));
        }
        return "recovery_target_action = promote\n"
                + "restore_command = 'name=%f; case $name in *.history) name=$name" + HISTORY_SUFFIX + ";; esac; "
                + "until /controller/manager wal-restore --log-destination /controller/log/postgres.json $name %p; "
                + "do test -e " + absences + "/%f && exit 1; sleep 1; done'\n";
    }
}
