package dev.rekindle.kube.model;

import java.util.Set;

/** The variables that no caller may set. */
public final class Variables {
    public static final String TOPOLOGY = "DP_TARGET_CLUSTER_TOPOLOGY";
    public static final String SERVICE_VERSION = "DP_TARGET_COMPONENT_SERVICE_VERSION";
    /** Never emitted: a script that finds it would be trusting a caller. */
    public static final String VERSION_SELECTOR = "DP_TARGET_COMPONENT_SERVICE_VERSION_SELECTOR";

    private static final Set<String> PLANNED = Set.of(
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

    /** A fact about the target, which only the dispatch verticle states. */
    public static boolean isTargetFact(String name) {
        return name.equals(TOPOLOGY) || name.equals(SERVICE_VERSION) || name.equals(VERSION_SELECTOR);
    }

    /** The Backup's name, path, chain or times, which only the plan sets. */
    public static boolean isPlanned(String name) {
        return PLANNED.contains(name) || name.startsWith("DP_BASE_BACKUP_");
    }

    /** Anything that could point a script at other data. */
    public static boolean choosesData(String name) {
        return isPlanned(name) || name.startsWith("DATASAFED_");
    }
}
