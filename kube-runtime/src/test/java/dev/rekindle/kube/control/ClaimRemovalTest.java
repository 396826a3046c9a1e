package dev.rekindle.kube.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.kube.Channel;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.kube.watch.Watches;
import io.smallrye.mutiny.Uni;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The API server is a stand-in here, since a real one stores no Pod that today's model cannot decode. */
class ClaimRemovalTest {
    private final List<String> deleted = new ArrayList<>();

    private CompletableFuture<ClaimRemoval.Result> removeBeside(String plural, String object) {
        KubeApi api = new KubeApi(new Channel() {
            @Override
            public Uni<String> send(String method, String path, Object body) {
                if (method.equals("DELETE")) {
                    deleted.add(path);
                }
                String answer = path.contains("?")
                        ? "{metadata: {}, items: [%s]}".formatted(path.contains(plural) ? object : "")
                        : "metadata: {name: data-db-0, namespace: n, labels: {owner: us}}";
                return Uni.createFrom().item(Json.write(Json.readYaml(answer, JsonNode.class)));
            }

            @Override
            public Uni<Void> stream(String path, Consumer<String> onLine) {
                return Uni.createFrom().nothing();
            }
        });
        Kube kube = Kube.assemble(
                null, api, new Watches(api, Set.of(), Watched.all()), Clock.systemUTC(), Leadership.uncontested());
        return ClaimRemoval.remove(
                        kube.passFor(new Waiter("test", new ObjectKey("n", "r"))),
                        List.of("data-db-0"),
                        List.of(),
                        "owner",
                        "us")
                .subscribeAsCompletionStage();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pods         | {metadata: {name: odd, namespace: n}, spec: {priority: high, volumes: [{persistentVolumeClaim: {claimName: data-db-0}}]}} | Pod n/odd
            statefulsets | {metadata: {name: db, namespace: n}, spec: {replicas: many}}                                                              | StatefulSet n/db
            """)
    void anUnreadableObjectThatMayUseTheClaimKeepsItAndIsNamed(String plural, String object, String named) {
        assertThatThrownBy(removeBeside(plural, object)::join).hasMessageContaining(named + " cannot be read");
        assertThat(deleted).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pods         | {metadata: {name: odd, namespace: n}, spec: {priority: high}}
            statefulsets | {metadata: {name: odd, namespace: n}, spec: {replicas: many}}
            """)
    void anUnreadableObjectThatHasNothingToDoWithTheClaimStopsNothing(String plural, String object) {
        assertThat(removeBeside(plural, object).join().removed()).containsExactly("data-db-0");
    }
}
