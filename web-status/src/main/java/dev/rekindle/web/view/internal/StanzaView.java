package dev.rekindle.web.view.internal;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.dp.protection.internal.Fault;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.Stanzas;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One stanza of a CloudNativePG Archive, as the dashboard and its JSON API show it.
 *
 * @param state one word for whether the stanza protects its Cluster, which {@code message} explains
 * @param reason why the stanza does not protect its Cluster, if it does not
 */
public record StanzaView(
        String namespace,
        String archive,
        String stanza,
        @Nullable String cluster,
        State state,
        String message,
        Fault.@Nullable Cause reason,
        @Nullable Instant checkedAt,
        StanzaStatus.@Nullable Window recoveryWindow,
        StanzaStatus.@Nullable LastBackup lastBackup,
        StanzaStatus.@Nullable Failure lastFailure) {

    public enum State {
        Recoverable("good"),
        Failing("bad"),
        Unrecoverable("bad"),
        Stale("warn");

        private final String tone;

        State(String tone) {
            this.tone = tone;
        }

        /** The style sheet's class for the state's colour. */
        public String tone() {
            return tone;
        }
    }

    private record Judgement(State state, Fault.@Nullable Cause reason, String message) {}

    /** The stanzas of the Archives, in order of namespace, Archive and name. */
    public static List<StanzaView> allOf(List<Archive> archives, List<GenericKubernetesResource> events, Instant now) {
        // The namespace is part of the key, so that an Event cannot speak for an Archive in another namespace.
        Map<ObjectKey, List<GenericKubernetesResource>> eventsByUid = events.stream()
                .collect(groupingBy(event ->
                        ObjectKey.of(event).sibling(String.valueOf(event.<Object>get("involvedObject", "uid")))));
        return archives.stream()
                .flatMap(archive -> allOf(
                        archive,
                        eventsByUid.getOrDefault(ObjectKey.of(archive).sibling(Meta.uid(archive)), List.of()),
                        now))
                .sorted(comparing(StanzaView::namespace).thenComparing(StanzaView::archive))
                .toList();
    }

    /** The stanzas of an Archive, from its status and from the Events that stand in for that status. */
    public static Stream<StanzaView> allOf(Archive archive, List<GenericKubernetesResource> events, Instant now) {
        return Stanzas.of(archive, events).entrySet().stream()
                .map(stanza -> of(archive, stanza.getKey(), stanza.getValue(), now));
    }

    private static StanzaView of(Archive archive, String stanza, StanzaStatus status, Instant now) {
        Judgement judgement = judge(status, now);
        return new StanzaView(
                archive.getMetadata().getNamespace(),
                Meta.name(archive),
                stanza,
                status.cluster(),
                judgement.state(),
                judgement.message(),
                judgement.reason(),
                status.checkedAt(),
                status.recoveryWindow(),
                status.lastBackup(),
                status.lastFailure());
    }

    private static Judgement judge(StanzaStatus status, Instant now) {
        StanzaStatus.Window window = status.recoveryWindow();
        if (isAfter(lastFailureOf(StanzaStatus.Work.Archiving, status), status.lastArchivedAt())) {
            return new Judgement(
                    State.Failing,
                    Fault.Cause.ArchiverStopped,
                    "WAL cannot be archived, so newer commits cannot be recovered.");
        }
        if (isAfter(lastFailureOf(StanzaStatus.Work.Reading, status), status.checkedAt())) {
            return new Judgement(State.Failing, Fault.Cause.RepositoryNotReady, "The repositories cannot be read.");
        }
        if (isAfter(
                status.lastBackupFailedAt(),
                status.lastBackup() == null ? null : status.lastBackup().stoppedAt())) {
            return new Judgement(
                    State.Failing,
                    Fault.Cause.BackupFailed,
                    "The last backup failed, at %s.".formatted(status.lastBackupFailedAt()));
        }
        if (isAfter(now.minus(StanzaStatus.STALE_AFTER), status.checkedAt())) {
            return new Judgement(
                    State.Stale,
                    Fault.Cause.ArchiverLagging,
                    "No sidecar reports on this stanza. Its Cluster may be stopped or deleted, or may archive elsewhere.");
        }
        if (window == null) {
            return new Judgement(
                    State.Unrecoverable,
                    Fault.Cause.NoUsableBase,
                    "No backup of the Cluster's present database and timeline can be restored. Take a backup.");
        }
        if (window.missingWal() != null) {
            return new Judgement(
                    State.Failing,
                    Fault.Cause.LogBroken,
                    "WAL segment %s is missing, so later commits cannot be recovered. Take a backup."
                            .formatted(window.missingWal()));
        }
        if (window.strayWal() != null) {
            return new Judgement(
                    State.Failing,
                    Fault.Cause.LogBroken,
                    "The Cluster's WAL segment %s is not on the stanza's latest timeline, so a recovery would leave out its newer commits. Another Cluster may have archived here. Move the Cluster to a new stanza, and take a backup."
                            .formatted(window.strayWal()));
        }
        return new Judgement(State.Recoverable, null, "The WAL is unbroken throughout the window.");
    }

    private static @Nullable Instant lastFailureOf(StanzaStatus.Work work, StanzaStatus status) {
        StanzaStatus.Failure failure = status.lastFailure();
        return failure != null && failure.work() == work ? failure.failedAt() : null;
    }

    /** Null stands for never. */
    private static boolean isAfter(@Nullable Instant one, @Nullable Instant other) {
        return one != null && (other == null || one.isAfter(other));
    }
}
