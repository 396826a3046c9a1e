package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.kube.Async.done;
import static java.util.Comparator.comparing;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes a stanza's status into its Archive. Each write is a merge patch of that stanza alone, so the Clusters that
 * share an Archive never overwrite each other.
 *
 * <p>The Go plugin's CRD drops the status, and a Role may lack the right to write it. An Event about the Archive then
 * carries the same values, since CloudNativePG lets every instance write Events.
 */
record StatusWriter(KubeApi api, PostgresCluster cluster, Archive archive, String stanza) {
    private static final int KEPT_REPORTS = 100;

    /** Replaces all of the status but the failures. */
    @CheckReturnValue
    Uni<Void> write(StanzaSurvey.Findings findings, Instant now) {
        Optional<StanzaStatus.LastBackup> lastBackup = findings.lastBackup();
        StanzaStatus status = new StanzaStatus(
                cluster.name(),
                now,
                findings.window().orElse(null),
                lastBackup.orElse(null),
                findings.lastArchived(),
                null,
                null);
        // A merge patch removes only the fields that it sets to null.
        ObjectNode changes =
                Json.MAPPER.createObjectNode().putNull("recoveryWindow").putNull("lastBackup");
        changes.setAll(Json.MAPPER.<ObjectNode>valueToTree(status));
        if (changes.get("recoveryWindow") instanceof ObjectNode window) {
            Stream.of("missingWal", "strayWal")
                    .filter(field -> !window.has(field))
                    .forEach(window::putNull);
        }
        return write(changes, describe(status.recoveryWindow()), now);
    }

    /** Replaces the last failure, and keeps the rest. */
    @CheckReturnValue
    Uni<Void> write(StanzaStatus.Failure failure) {
        Instant backupFailed = failure.work() == StanzaStatus.Work.Backup ? failure.failedAt() : null;
        JsonNode changes = Json.MAPPER.valueToTree(
                new StanzaStatus(cluster.name(), null, null, null, null, backupFailed, failure));
        return write(
                changes,
                "%s failed in stanza %s: %s".formatted(failure.work(), stanza, failure.message()),
                failure.failedAt());
    }

    private Uni<Void> write(JsonNode changes, String message, Instant now) {
        ObjectNode patch = Json.MAPPER.createObjectNode();
        ObjectNode stanzas = patch.putObject("stanzas");
        forgottenStanzas(now).forEach(stanzas::putNull);
        stanzas.set(stanza, changes);
        return api.mergeStatus(Kind.ARCHIVE, ObjectKey.of(archive), patch)
                .map(stored -> stored.path("stanzas").has(stanza))
                .onFailure(ApiException.withCode(403))
                .recoverWithItem(false)
                .chain(stored -> stored ? done() : mergeOrCreate(event(changes, message, now)));
    }

    /** The reports that make room, so that short-lived Clusters do not grow the Archive for ever. A report of the last day always stays. */
    private Stream<String> forgottenStanzas(Instant now) {
        return Stream.ofNullable(archive.getStatus())
                .flatMap(status -> status.stanzas().entrySet().stream())
                .sorted(Map.Entry.comparingByValue(
                        comparing(StanzaStatus::lastReport).reversed()))
                .skip(KEPT_REPORTS)
                .filter(report -> report.getValue().lastReport().isBefore(now.minus(Duration.ofDays(1))))
                .map(Map.Entry::getKey);
    }

    private Uni<Void> mergeOrCreate(ObjectNode event) {
        return api.merge(Kind.STANZA_EVENT, KubeApi.keyOf(event), event)
                .onFailure(ApiException.withCode(404))
                .recoverWithUni(
                        () -> api.create(Kind.STANZA_EVENT, Json.convert(event, GenericKubernetesResource.class))
                                .replaceWithVoid());
    }

    /** The Event is built as a tree, because fabric8's classes for it would stay in the sidecar's memory. */
    private ObjectNode event(JsonNode changes, String message, Instant time) {
        ObjectKey key = ObjectKey.of(archive);
        ObjectNode event = Json.MAPPER
                .createObjectNode()
                .put("apiVersion", "v1")
                .put("kind", "Event")
                .put("type", "Normal")
                .put("reason", "StanzaStatus")
                .put("message", Text.shorten(message, 1000))
                .put("lastTimestamp", time.toString());
        event.putObject("source").put("component", "rekindle");
        event.putObject("involvedObject")
                .put("apiVersion", Kind.ARCHIVE.apiVersion())
                .put("kind", Kind.ARCHIVE.name())
                .put("namespace", key.namespace())
                .put("name", key.name())
                .put("uid", Meta.uid(archive));
        ObjectNode metadata = event.putObject("metadata")
                .put("namespace", key.namespace())
                .put("name", Names.fit(key.name()) + "." + Names.digest(Meta.uid(archive) + stanza));
        metadata.putObject("labels").put(StanzaStatus.EVENT_LABEL, "true");
        ObjectNode annotations = metadata.putObject("annotations").put(StanzaStatus.STANZA_ANNOTATION, stanza);
        changes.forEachEntry((field, value) -> annotations.put(StanzaStatus.FIELD_PREFIX + field, value.toString()));
        return event;
    }

    private String describe(StanzaStatus.@Nullable Window window) {
        return window == null
                ? "Stanza %s has no backup that can be restored.".formatted(stanza)
                : "Stanza %s has a recovery window from %s to %s.".formatted(stanza, window.start(), window.end());
    }
}
