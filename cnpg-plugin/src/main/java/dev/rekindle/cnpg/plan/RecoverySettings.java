package dev.rekindle.cnpg.plan;

import static java.util.stream.Collectors.joining;

import java.util.regex.Pattern;

/** PostgreSQL's settings for the replay after a restore. */
public final class RecoverySettings {
    /** Archiving too: the source's own command could write into the source's archive. */
    private static final Pattern OF_THE_HOST = Pattern.compile(
            "(?i)\\s*(restore_command|recovery_\\w+|primary_conninfo|primary_slot_name|promote_trigger_file|archive_(cleanup_command|command|library|mode))\\b.*|# Recovery settings.*");

    private RecoverySettings() {}

    /** postgresql.auto.conf outranks the host's files, so it must set nothing that the host sets. The rest stays. */
    public static String withoutRecovery(String autoConf) {
        return autoConf.lines()
                .filter(OF_THE_HOST.asMatchPredicate().negate())
                .map(line -> line + "\n")
                .collect(joining());
    }

    /**
     * The host's command fails alike for an absent file and a dead sidecar, and PostgreSQL takes either for the end of
     * the archive and promotes. So it is repeated until the sidecar has left word that the file is absent.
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
