package dev.rekindle.web.view.internal;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.protection.internal.Fault;
import dev.rekindle.dp.protection.internal.Protection;
import dev.rekindle.kube.model.Meta;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * One CloudNativePG Cluster with its stanza and its ScheduledBackups, and the judgement of them.
 *
 * @param stanza the report of the stanza that the Cluster archives to, if there is one
 */
public record ClusterState(
        PostgresCluster cluster, Optional<StanzaView> stanza, List<JsonNode> schedules, Instant now) {

    /** Finds the Cluster's stanza and its enabled schedules among those of its namespace. */
    static ClusterState of(
            PostgresCluster cluster,
            List<Archive> archives,
            List<StanzaView> stanzas,
            List<JsonNode> schedules,
            Instant now) {
        Optional<StanzaView> stanza =
                cluster.use(PostgresCluster.Role.ARCHIVE).flatMap(use -> stanzaOf(cluster, use, archives, stanzas));
        List<JsonNode> own = schedules.stream()
                .filter(schedule ->
                        schedule.at("/spec/cluster/name").asString("").equals(cluster.name())
                                && schedule.at("/spec/pluginConfiguration/name")
                                        .asString("")
                                        .equals(PostgresCluster.PLUGIN)
                                && !schedule.at("/spec/suspend").asBoolean(false))
                .toList();
        return new ClusterState(cluster, stanza, own, now);
    }

    private static Optional<StanzaView> stanzaOf(
            PostgresCluster cluster, PostgresCluster.Use use, List<Archive> archives, List<StanzaView> stanzas) {
        return archives.stream()
                .filter(archive -> Meta.name(archive).equals(use.archive()))
                .findFirst()
                .map(archive ->
                        cluster.stanza(use, archive.getSpec().configuration().stanza()))
                .flatMap(name -> stanzas.stream()
                        .filter(view -> view.archive().equals(use.archive())
                                && view.stanza().equals(name))
                        .findFirst());
    }

    /** Judges the Cluster. The doubts are faults that the caller knows of. */
    public Protection judge(List<Fault> doubts) {
        Optional<StanzaStatus.Window> window = stanza.map(StanzaView::recoveryWindow);
        Optional<Instant> newest = window.map(StanzaStatus.Window::end);
        List<Fault> faults = Stream.of(
                        doubts.stream(),
                        stanzaFault().stream(),
                        schedules.stream().flatMap(schedule -> overdue(schedule).stream()))
                .flatMap(some -> some)
                .toList();
        Protection.Facts facts = new Protection.Facts(
                window.map(span -> new Protection.DatabaseWindow(span.start(), span.end(), null, false)).stream()
                        .toList(),
                newest,
                lastBackup()
                        .map(last -> new Protection.StoredBackup(
                                last.id(), "pgBackRest", last.stoppedAt(), last.bytes(), false))
                        .stream()
                        .toList(),
                schedules.stream()
                        .flatMap(schedule -> timeAt(schedule, "/status/nextScheduleTime").stream())
                        .min(Instant::compareTo),
                Optional.empty(),
                stanza.map(StanzaView::lastFailure)
                        .map(failure ->
                                new Protection.Failure(failure.work().name(), failure.failedAt(), failure.message())));
        return Protection.of(
                Protection.CLUSTER,
                cluster.key(),
                facts,
                faults,
                stanza.isPresent() && schedules.isEmpty() ? " No ScheduledBackup is enabled." : "",
                now);
    }

    private Optional<StanzaStatus.LastBackup> lastBackup() {
        return stanza.map(StanzaView::lastBackup);
    }

    private Optional<Fault> stanzaFault() {
        if (stanza.isPresent()) {
            return Optional.ofNullable(stanza.get().reason())
                    .map(reason -> reason.because(stanza.get().message()));
        }
        if (cluster.use(PostgresCluster.Role.ARCHIVE).isPresent()) {
            return Optional.of(
                    Fault.Cause.NoUsableBase.because(
                            "The Cluster's sidecar has not reported on its stanza. Check that the Archive exists and that the Cluster is running, and take a backup."));
        }
        return Optional.of(
                usesAnotherTool()
                        ? Fault.Cause.OtherBackupTool.because(
                                "The Cluster is backed up by another tool, whose backups Rekindle cannot see.")
                        : Fault.Cause.NoUsableBase.because(
                                "The Cluster archives nowhere. Add the plugin %s to its spec.plugins, and take a backup."
                                        .formatted(PostgresCluster.PLUGIN)));
    }

    private boolean usesAnotherTool() {
        JsonNode backup = cluster.tree().at("/spec/backup");
        return backup.has("barmanObjectStore")
                || backup.has("volumeSnapshot")
                || cluster.tree()
                        .at("/spec/plugins")
                        .valueStream()
                        .anyMatch(plugin -> plugin.path("isWALArchiver").asBoolean(false)
                                && !plugin.path("name").asString("").equals(PostgresCluster.PLUGIN));
    }

    /**
     * CloudNativePG moves nextScheduleTime on when it starts a run, whatever becomes of that run. So a schedule is also
     * overdue if no backup has ended since the run before its last.
     */
    private Optional<Fault> overdue(JsonNode schedule) {
        String name = schedule.at("/metadata/name").asString("");
        Optional<Instant> next = timeAt(schedule, "/status/nextScheduleTime");
        if (next.filter(due -> now.isAfter(due.plus(Fault.GRACE))).isPresent()) {
            return Optional.of(Fault.Cause.ScheduleOverdue.because(
                    "ScheduledBackup %s was due at %s, and has not run. Check its Events, and that CloudNativePG's operator is running."
                            .formatted(name, next.orElseThrow())));
        }
        Optional<Instant> runBeforeLast = timeAt(schedule, "/status/lastScheduleTime")
                .flatMap(last -> next.map(due -> last.minus(Duration.between(last, due))));
        return lastBackup()
                .filter(last -> runBeforeLast
                        .filter(run -> run.isAfter(last.stoppedAt().plus(Fault.GRACE)))
                        .isPresent())
                .map(last -> Fault.Cause.ScheduleOverdue.because(
                        "ScheduledBackup %s has run, but no backup has ended since %s. List its runs with: kubectl get backups.postgresql.cnpg.io"
                                .formatted(name, last.stoppedAt())));
    }

    private static Optional<Instant> timeAt(JsonNode object, String pointer) {
        return RestoreTime.momentIn(object.at(pointer).asString(""));
    }
}
