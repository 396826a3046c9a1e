package dev.rekindle.dp.backup.internal;

import static dev.rekindle.kube.Async.done;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.UndecodableException;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.node.ObjectNode;

/**
 * A Backup that Rekindle took, whose status holds a value that the API server accepted and Rekindle cannot decode, such
 * as an impossible time.
 */
record UnreadableBackup(Pass pass, GenericKubernetesResource backup) {

    /** Gives the cause in the status. A Backup that is being deleted loses the value instead, so that it can go. */
    @CheckReturnValue
    Uni<Void> explain(String cause) {
        ObjectNode before =
                Json.MAPPER.valueToTree(backup.getAdditionalProperties().getOrDefault("status", Map.of()));
        ObjectNode status = before.deepCopy();
        if (Meta.terminating(backup)) {
            dropFirstUnreadable(status);
        } else {
            status.put(
                    Backup.RUNNING.equals(status.path("phase").asString(""))
                            ? "failureReason"
                            : "deletionFailureReason",
                    cause);
        }
        return status.equals(before)
                ? done()
                : pass.api()
                        .replaceStatus(Kind.BACKUP.untyped(), backup, status)
                        .replaceWithVoid();
    }

    private static void dropFirstUnreadable(ObjectNode status) {
        try {
            Json.MAPPER.treeToValue(status, BackupStatus.class);
        } catch (JacksonException unreadable) {
            JsonPointer field = JsonPointer.compile(UndecodableException.field(unreadable)
                    .replaceAll("[.\\[]", "/")
                    .replace("]", ""));
            if (!field.matches() && status.at(field.head()) instanceof ObjectNode parent) {
                parent.remove(field.last().getMatchingProperty());
            }
        }
    }
}
