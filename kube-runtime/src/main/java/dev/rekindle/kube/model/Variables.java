package dev.rekindle.kube.model;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.Set;

/** Tells which variables of a script are Rekindle's to set, and not the author's of a Restore or a Backup. */
public final class Variables {
    public static final String TOPOLOGY = "DP_TARGET_CLUSTER_TOPOLOGY";
    public static final String SERVICE_VERSION = "DP_TARGET_COMPONENT_SERVICE_VERSION";
    /** Rekindle never sets this variable, and removes it. A script that read it would be trusting the author of the Restore. */
    public static final String VERSION_SELECTOR = "DP_TARGET_COMPONENT_SERVICE_VERSION_SELECTOR";

    /** Primary or Standby, for the last prepareData step of a Restore that names a primaryClaim. */
    public static final String ROLE = "REKINDLE_ROLE";

    /** The lowest timeline that the primary may start. */
    public static final String TIMELINE = "REKINDLE_TIMELINE";

    /** What the primary's script has reported for its standbys. */
    public static final String FROM_PRIMARY = "REKINDLE_FROM_PRIMARY";

    private static final Set<String> PLANNED = Set.of(
            ROLE,
            TIMELINE,
            FROM_PRIMARY,
            "DP_BACKUP_NAME",
            "DP_BACKUP_ROOT_PATH",
            "DP_BACKUP_BASE_PATH",
            "DP_BACKUP_STOP_TIME",
            "DP_TARGET_RELATIVE_PATH",
            "DP_ANCESTOR_INCREMENTAL_BACKUP_NAMES",
            "DP_RESTORE_TIME",
            "DP_RESTORE_TIMESTAMP",
            "DP_DATASAFED_BIN_PATH");

    private Variables() {}

    /** Whether the variable states a fact about the target Pod. Only the dispatch verticle sets those, after verifying them. */
    public static boolean isTargetFact(String name) {
        return name.equals(TOPOLOGY) || name.equals(SERVICE_VERSION) || name.equals(VERSION_SELECTOR);
    }

    /** Whether the variable gives the Backup's name, path, chain or times, or the volume's role. Only the plan sets those. */
    public static boolean isPlanned(String name) {
        return PLANNED.contains(name) || name.startsWith("DP_BASE_BACKUP_");
    }

    /** Whether the variable could point a script at other data. */
    public static boolean choosesData(String name) {
        return isPlanned(name) || name.startsWith("DATASAFED_");
    }

    /** Whether the variable may go to a drill's check: it comes from no Secret, and seems to be neither a credential nor a repository's setting. */
    public static boolean opensNothing(EnvVar variable) {
        return (variable.getValueFrom() == null || variable.getValueFrom().getSecretKeyRef() == null)
                && !choosesData(variable.getName())
                && !Masking.suggestsCredential(variable.getName(), requireNonNullElse(variable.getValue(), ""));
    }
}
