package dev.rekindle.cnpg.plan;

import static java.util.stream.Collectors.joining;

import java.util.regex.Pattern;

/** PostgreSQL's settings for the replay after a restore. */
public final class RecoverySettings {
    /**
     * Matches the settings that CloudNativePG manages. The archive settings are included, because the source's own
     * archive_command could write into the source's archive.
     */
    private static final Pattern SET_BY_CLOUDNATIVEPG = Pattern.compile(
            "(?i)\\s*(restore_command|recovery_\\w+|primary_conninfo|primary_slot_name|promote_trigger_file|archive_(cleanup_command|command|library|mode))\\b.*|# Recovery settings.*");

    private RecoverySettings() {}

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
                + "restore_command = 'until /controller/manager wal-restore --log-destination /controller/log/postgres.json %f %p; "
                + "do test -e " + absences + "/%f && exit 1; sleep 1; done'\n";
    }
}
