package dev.rekindle.web.view.internal;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.plan.internal.RecoveryPoint;
import dev.rekindle.dp.protection.internal.PolicyState;
import java.time.Instant;
import java.util.Optional;

/**
 * The moment or the Backup that a person has picked on a timeline.
 *
 * @param explanation what would be restored, or why the pick cannot be
 * @param manifest the manifest to copy, which is empty if the pick cannot be restored
 */
public record Pick(Optional<Instant> moment, String explanation, String manifest) {

    private static Pick refused(Optional<Instant> moment, String why) {
        return new Pick(moment, why, "");
    }

    /** Without a Backup's name or a time, the newest data is picked. */
    public static Pick of(PolicyState policy, String backupName, String timeText) {
        if (!backupName.isEmpty()) {
            return policy.points().stream()
                    .filter(point -> !point.replays() && point.backup().name().equals(backupName))
                    .findFirst()
                    .map(point -> ofPoint(policy, point, point.end()))
                    .orElse(refused(Optional.empty(), "The policy has no Backup of that name that can be restored."));
        }
        return RestoreTime.parse("The time", timeText)
                .match(time -> ofTime(policy, time), Pick::invalid, Pick::invalid);
    }

    private static Pick invalid(Problem problem) {
        return refused(Optional.empty(), problem.message());
    }

    private static Pick ofTime(PolicyState policy, RestoreTime time) {
        return policy.points().stream()
                .filter(point -> time instanceof RestoreTime.None
                        || (point.replays() && time.moment().map(point::holds).orElse(true)))
                .filter(point -> time.moment().isPresent() || !policy.isAbandoned(point))
                .max(RecoveryPoint.NEWER)
                .map(point -> ofPoint(policy, point, time.moment().orElse(point.end())))
                .orElseGet(() -> outside(time));
    }

    private static Pick outside(RestoreTime time) {
        return refused(
                time.moment(),
                time.moment()
                        .map(
                                "%s lies in no window, so it cannot be restored. Pick a moment in a window, or a Backup."
                                        ::formatted)
                        .orElse("There is no such data to restore."));
    }

    private static Pick ofPoint(PolicyState policy, RecoveryPoint point, Instant moment) {
        String chain = point.backups().stream().map(Backup::name).collect(joining(", then "));
        return new Pick(
                Optional.of(moment),
                "This manifest restores the data of %s. It reads %s.".formatted(moment, chain),
                new RestoreManifests(policy, point, moment).text());
    }

    /** Without a time, the end of the window is picked. */
    public static Pick of(ClusterState cluster, String timeText) {
        return RestoreTime.parse("The time", timeText)
                .match(time -> ofTime(cluster, time), Pick::invalid, Pick::invalid);
    }

    private static Pick ofTime(ClusterState cluster, RestoreTime time) {
        Optional<Instant> wanted = time.moment();
        return cluster.stanza()
                .map(StanzaView::recoveryWindow)
                .filter(window -> wanted.isEmpty()
                        || !(wanted.get().isBefore(window.start())
                                || wanted.get().isAfter(window.end())))
                .map(window -> ofWindow(cluster, window.end(), wanted.filter(window.end()::isAfter)))
                .orElseGet(() -> outside(time));
    }

    /** The end of a window gets no target, since a recovery to a time needs a commit after that time. */
    private static Pick ofWindow(ClusterState cluster, Instant end, Optional<Instant> target) {
        String where = target.map(time -> time + ", provided that the archive holds a later commit")
                .orElse("the end of the archive");
        return new Pick(
                Optional.of(target.orElse(end)),
                "This manifest recovers a new Cluster to %s.".formatted(where),
                RestoreManifests.ofCluster(cluster, target));
    }
}
