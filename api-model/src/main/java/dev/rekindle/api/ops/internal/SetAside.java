package dev.rekindle.api.ops.internal;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.internal.History;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;

/** The words and the commands by which people find, delete and swap back what a Rollback has set aside. */
public record SetAside(OpsRequest request) {
    /** The condition that names the claims, and says how to delete them. */
    public static final String CONDITION = "SetAside";

    private static final int LABEL_LENGTH = 63;

    /** A request's name as a label's value. A name that is too long is cut, and ends in a hash. */
    public static String labelValue(String requestName) {
        return requestName.length() <= LABEL_LENGTH
                ? requestName
                : "%.54s-%08x".formatted(requestName, requestName.hashCode());
    }

    /** The labels of the claims. They find nothing once an undo has taken the volumes back. */
    public Map<String, String> labels() {
        return new TreeMap<>(Map.of(
                Labels.SET_ASIDE_BY, labelValue(request.getMetadata().getName()),
                Labels.SET_ASIDE_AT,
                        new History(requireNonNullElse(request.status().startTimestamp(), Instant.EPOCH)).id()));
    }

    /** Two shell commands. The volumes are Retain, so deleting the claims alone would free no storage. */
    public String deletion() {
        String claims = "pvc -n %s -l %s"
                .formatted(
                        request.getMetadata().getNamespace(),
                        labels().entrySet().stream().map(Object::toString).collect(joining(",")));
        return """
            kubectl get %1$s -o jsonpath='{.items[*].spec.volumeName}' | xargs kubectl patch pv -p '{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}'
            kubectl delete %1$s""".formatted(claims);
    }

    /** The manifest of the request that swaps the volumes back. */
    public String undoManifest() {
        String name = request.getMetadata().getName();
        return """
            apiVersion: rekindle.dev/v1alpha1
            kind: OpsRequest
            metadata: {name: %s, namespace: %s}
            spec:
              type: Rollback
              statefulSetName: %s
              rollback: {undo: %s}""".formatted(
                        Json.write("undo-" + labelValue(name)),
                        Json.write(request.getMetadata().getNamespace()),
                        Json.write(requireNonNullElse(request.getSpec().statefulSetName(), "")),
                        Json.write(name));
    }
}
