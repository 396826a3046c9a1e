package dev.rekindle.kube.model.internal;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.StanzaStatus;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.node.ObjectNode;

/** Reads what the sidecars have reported of an Archive's stanzas. */
public final class Stanzas {
    private Stanzas() {}

    /** Gives each stanza's report by its name, from the Archive's status and from the Archive's Events that stand in for that status. */
    public static Map<String, StanzaStatus> of(Archive archive, List<GenericKubernetesResource> events) {
        Map<String, StanzaStatus> stanzas = new TreeMap<>();
        Optional.ofNullable(archive.getStatus()).ifPresent(status -> stanzas.putAll(status.stanzas()));
        for (GenericKubernetesResource event : events) {
            // Both sources have a stanza for an hour after the CRD or the Role has changed.
            Meta.annotation(event, StanzaStatus.STANZA_ANNOTATION)
                    .ifPresent(
                            name -> statusIn(event).ifPresent(status -> stanzas.merge(name, status, Stanzas::newer)));
        }
        return stanzas;
    }

    /** No schema checks an annotation, and an Event that cannot be read must not hide the other stanzas. */
    private static Optional<StanzaStatus> statusIn(GenericKubernetesResource event) {
        ObjectNode status = Json.MAPPER.createObjectNode();
        try {
            event.getMetadata().getAnnotations().forEach((name, value) -> {
                if (name.startsWith(StanzaStatus.FIELD_PREFIX)) {
                    status.set(name.substring(StanzaStatus.FIELD_PREFIX.length()), Json.MAPPER.readTree(value));
                }
            });
            return Optional.of(Json.MAPPER.treeToValue(status, StanzaStatus.class));
        } catch (JacksonException unreadable) {
            return Optional.empty();
        }
    }

    private static StanzaStatus newer(StanzaStatus one, StanzaStatus other) {
        return other.lastReport().isAfter(one.lastReport()) ? other : one;
    }
}
