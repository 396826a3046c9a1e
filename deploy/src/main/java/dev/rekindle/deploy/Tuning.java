package dev.rekindle.deploy;

/**
 * The settings of an operator that {@link Settings} has no place for.
 *
 * @param policyMetrics whether each policy, drill and blocked request has metrics, whose labels hold names
 * @param maxDrills how many runs of drills may be under way at once
 * @param maxBackups how many Backups may be taken at once, or zero for any number
 */
public record Tuning(boolean policyMetrics, int maxDrills, int maxBackups) {
    public static final Tuning DEFAULT = new Tuning(false, 1, 0);

    public Tuning withPolicyMetrics(boolean wanted) {
        return new Tuning(wanted, maxDrills, maxBackups);
    }
}
