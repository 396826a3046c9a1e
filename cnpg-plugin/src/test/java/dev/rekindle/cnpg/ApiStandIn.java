package dev.rekindle.cnpg;

import dev.rekindle.api.Json;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Channel;
import dev.rekindle.kube.KubeApi;
import io.smallrye.mutiny.Uni;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** A stand-in for the API server, whose answers a test scripts. */
public record ApiStandIn(Script script) implements Channel {
    /** Gives the answer to one call as YAML, or throws {@link #refusal}. */
    public interface Script {
        String answer(String method, String path, JsonNode body);
    }

    public static KubeApi answering(Script script) {
        return new KubeApi(new ApiStandIn(script));
    }

    public static ApiException refusal(int code) {
        return ApiException.answering("any", "any", code, "{}");
    }

    @Override
    public Uni<String> send(String method, String path, Object body) {
        return Uni.createFrom()
                .item(() -> Samples.tree(script.answer(method, path, Json.MAPPER.valueToTree(body)))
                        .toString());
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return Uni.createFrom().nothing();
    }
}
