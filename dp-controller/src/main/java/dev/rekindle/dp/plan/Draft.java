package dev.rekindle.dp.plan;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.restore.RestorePlan;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;

/**
 * A plan that has yet to be held against the destination.
 *
 * @param backups those of the plan, in its order
 * @param shares by claim, how many bytes the Job that fills it is known to write at least
 */
public record Draft(RestorePlan plan, List<Backup> backups, Map<String, BigDecimal> shares) {}
