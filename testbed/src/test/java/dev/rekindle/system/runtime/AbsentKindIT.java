package dev.rekindle.system.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Channel;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Transport;
import dev.rekindle.kube.watch.WatchSpec;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.SharedCluster;
import dev.rekindle.testbed.Definitions;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A kind that is installed after an operator has started, which serves one namespace. */
@ExtendWith(VertxExtension.class)
@Tag("own-crds")
class AbsentKindIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    private final List<String> watched = new CopyOnWriteArrayList<>();
    private final List<String> refused = new CopyOnWriteArrayList<>();
    private Kind<GenericKubernetesResource> kind;
    private Transport transport;
    private Watches watches;

    @Test
    void withTheChartsRightsTheKindComesOnByAWatchOfItsCrd(Vertx vertx) {
        startIn(SharedCluster.OPERATORS, vertx);
        awaitCrdWatchIn(watched);

        installAndAwaitTheKind();
        assertThat(refused).isEmpty();
    }

    @Test
    void withARoleThatCannotWatchCrdsTheKindStillComesOn(Vertx vertx) {
        startIn("no-rights", vertx);
        awaitCrdWatchIn(refused);

        installAndAwaitTheKind();
    }

    @AfterEach
    void disconnect(Vertx vertx) {
        vertx.undeploy(watches.deploymentID()).await();
        transport.close();
    }

    private void startIn(String group, Vertx vertx) {
        String user = rig.space.name();
        kind = new Kind<>(user + ".example.com/v1", "Gadget", "gadgets", true, GenericKubernetesResource.class);
        rig.space.apply("""
                {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: gadgets},
                 rules: [{apiGroups: [%s.example.com], resources: [gadgets], verbs: [list, watch]}]}
                """.formatted(user));
        rig.space.apply("""
                {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: gadgets},
                 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gadgets},
                 subjects: [{kind: User, name: %s}]}
                """.formatted(user));
        transport = new Transport(vertx, rig.shared.as(user, group), Duration.ofSeconds(30));
        watches = new Watches(new KubeApi(recording()), Set.of(user), List.of(WatchSpec.whole(kind)));
        vertx.deployVerticle(watches).await();
    }

    private Channel recording() {
        return new Channel() {
            @Override
            public Uni<String> send(String method, String path, Object body) {
                return transport
                        .send(method, path, body)
                        .onFailure(ApiException.withCode(403))
                        .invoke(() -> refused.add(path));
            }

            @Override
            public Uni<Void> stream(String path, Consumer<String> onLine) {
                watched.add(path);
                return transport.stream(path, onLine).onFailure().invoke(() -> refused.add(path));
            }
        };
    }

    private void awaitCrdWatchIn(List<String> paths) {
        rig.space.until(
                "a watch of the CRD",
                () -> paths.stream()
                        .filter(path -> path.contains("customresourcedefinitions"))
                        .findAny());
    }

    private void installAndAwaitTheKind() {
        Definitions.installMissing(rig.shared.client, List.of(Definitions.standIn(kind)));
        rig.space.apply("{apiVersion: %s, kind: Gadget, metadata: {name: first}}".formatted(kind.apiVersion()));
        rig.space.until(
                "the Gadget to be cached",
                () -> Optional.of(watches.cache(kind).keys()).filter(keys -> keys.size() == 1));
    }
}
