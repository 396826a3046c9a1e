package dev.rekindle.dp.plan;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.restore.RestorePlan;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;

/**
 * A Restore's plan before {@link Preflight} has checked it against the claims, Pods and snapshots that exist.
 *
 * @param backups the Backups of the plan, in the plan's order
 * @param shares for each claim's name, the least number of bytes that the claim's Job is known to write
 */
public record Draft(RestorePlan plan, List<Backup> backups, Map<String, BigDecimal> shares) {}
