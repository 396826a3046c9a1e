package dev.rekindle.deploy.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import java.util.Base64;
import java.util.UUID;
import tools.jackson.databind.node.ObjectNode;

/** Fills in the fields that the API server would set when it stores an object. */
final class ServerDefaults {
    private ServerDefaults() {}

    /** Changes the object in place. An object without a namespace gets the given namespace. */
    static void apply(ObjectNode object, String namespace) {
        ObjectNode metadata = object.withObjectProperty("metadata").removeNulls();
        metadata.put(
                "name",
                metadata.path("name").asString(metadata.path("generateName").asString("") + "xxxxx"));
        if (metadata.path("namespace").asString("").isEmpty()) {
            metadata.put("namespace", namespace);
        }
        metadata.put("uid", metadata.path("uid").asString(stableUid(object)));

        String kind = object.path("kind").asString();
        if (kind.equals(Kind.POD.name())) {
            object.putIfAbsent("status", object.objectNode());
        } else if (kind.equals(Kind.SECRET.name())) {
            encodeStringData(object);
        } else if (kind.equals(Kind.STATEFUL_SET.name()) && object.path("spec") instanceof ObjectNode spec) {
            spec.putIfAbsent("replicas", spec.numberNode(1));
        }
    }

    /** For an object that was never stored, any UID will do that is the same in every run. */
    private static String stableUid(ObjectNode object) {
        return UUID.nameUUIDFromBytes((object.path("kind") + "/" + KubeApi.keyOf(object)).getBytes(UTF_8))
                .toString();
    }

    private static void encodeStringData(ObjectNode secret) {
        ObjectNode data = secret.path("data") instanceof ObjectNode given ? given : secret.putObject("data");
        secret.path("stringData")
                .forEachEntry((key, value) -> data.put(
                        key,
                        Base64.getEncoder().encodeToString(value.asString("").getBytes(UTF_8))));
    }
}
