package dev.rekindle.system.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Address;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Transport;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.control.Records;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Cache;
import dev.rekindle.kube.watch.Topic;
import dev.rekindle.kube.watch.WatchSpec;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.Definitions;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(VertxExtension.class)
@Tag("own-crds")
@Isolated
class WatchIT {
    @RegisterExtension
    final ApiRig rig = new ApiRig();

    /** Our model of a kind whose schema takes anything. */
    public static final class Widget extends GenericKubernetesResource {
        public int size;
    }

    private Kind<Widget> kind;
    private Transport transport;
    private Cache<Widget> cache;

    @BeforeEach
    void watchAKindThatIsNotInstalledYet(Vertx vertx) {
        kind = new Kind<>(rig.space.name() + ".example.com/v1", "Widget", "widgets", true, Widget.class);
        transport = new Transport(vertx, rig.shared.config(), Duration.ofSeconds(30));
        Watches watches = new Watches(new KubeApi(transport), Set.of(), List.of(WatchSpec.whole(kind)));
        vertx.deployVerticle(watches).await();
        cache = watches.cache(kind);
        Definitions.installMissing(rig.shared.client, List.of(Definitions.standIn(kind)));
    }

    @AfterEach
    void disconnect(Vertx vertx) {
        vertx.deploymentIDs().forEach(id -> vertx.undeploy(id).await());
        transport.close();
    }

    private void widget(String name, String fields) {
        rig.space
                .all(kind)
                .resource(Json.readYaml(
                        "{apiVersion: %s, kind: Widget, metadata: {name: %s}, %s}"
                                .formatted(kind.apiVersion(), name, fields),
                        GenericKubernetesResource.class))
                .serverSideApply();
    }

    private List<String> cached(int count) {
        return rig.space.until(
                count + " cached widgets",
                () -> Optional.of(cache.all().stream()
                                .map(widget -> Meta.name(widget) + "=" + widget.size)
                                .sorted()
                                .toList())
                        .filter(all -> all.size() == count));
    }

    @Test
    void unknownFieldsAndAnUndecodableObjectStopNothing() {
        widget("a", "size: 1, metadata2: {new: field}");
        widget("bad", "size: enormous");
        widget("c", "size: 3");
        assertThat(cached(2)).containsExactly("a=1", "c=3");

        widget("bad", "size: 2");
        assertThat(cached(3)).containsExactly("a=1", "bad=2", "c=3");
    }

    @Test
    void aRestartOfTheApiServerAndTheExpiredVersionThatFollowsLoseNothing() {
        widget("deleted", "size: 1");
        cached(1);
        // Moves etcd past the watch's version, which the next API server will therefore no longer serve.
        rig.space.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: later}}");
        rig.shared.cluster.restartApiServer();
        rig.space.delete(kind, "deleted");
        widget("b", "size: 2");
        widget("c", "size: 3");
        rig.space.until(
                "the deletion",
                () -> Optional.of(cache.all()).filter(all -> all.stream().noneMatch(widget -> widget.size == 1)));
        assertThat(cached(2)).containsExactly("b=2", "c=3");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCallWhoseAnswerNeverStartsOrNeverEndsFailsAtItsTimeout(boolean starts, Vertx vertx) {
        int port = vertx.createHttpServer()
                .requestHandler(request -> {
                    if (starts) {
                        request.response().setChunked(true).write("{");
                    }
                })
                .listen(0, "127.0.0.1")
                .await()
                .actualPort();
        try (Transport silent = new Transport(
                vertx,
                new ConfigBuilder(Config.empty())
                        .withMasterUrl("http://127.0.0.1:" + port)
                        .build(),
                Duration.ofMillis(200))) {
            assertThatThrownBy(() -> new KubeApi(silent)
                            .get(Kind.POD, new ObjectKey("a", "b"))
                            .await()
                            .atMost(Duration.ofSeconds(30)))
                    .hasRootCauseInstanceOf(TimeoutException.class);
        }
    }

    @Test
    void anUnchangedStatusIsNotWritten(Vertx vertx) {
        rig.restore("r", ApiRig.ONE_CLAIM);
        Restore stale = rig.space.get(Kind.RESTORE, "r");
        stale.setStatus(stale.status().withPhase(RestorePhase.Pending));
        rig.space.patch(Kind.RESTORE, "r", "metadata: {labels: {changed: since}}");
        Pass pass = Kube.assemble(vertx, new KubeApi(transport), Set.of(), Clock.systemUTC())
                .passFor(new Waiter("test", ObjectKey.of(stale)));

        // Any write from this stale copy is a conflict, so succeeding shows that none was sent.
        assertThat(Records.saveStatus(pass, Kind.RESTORE, stale, stale.status())
                        .await()
                        .indefinitely())
                .isSameAs(stale);
        assertThatThrownBy(() -> Records.saveStatus(
                                pass, Kind.RESTORE, stale, stale.status().withDuration("1s"))
                        .await()
                        .indefinitely())
                .matches(ApiException.withCode(409));
    }

    @Test
    void anObjectThatCameAndWentUnseenStillWakesWhoeverReadIt(Vertx vertx) {
        Kube kube = Kube.assemble(vertx, new KubeApi(transport), Set.of(rig.space.name()), Clock.systemUTC());
        vertx.deployVerticle(kube.watches()).await();
        CompletableFuture<ObjectKey> woken = new CompletableFuture<>();
        kube.bus().listen(Address.wake("test"), woken::complete).await();
        ObjectKey key = new ObjectKey(rig.space.name(), "waiter");
        kube.passFor(new Waiter("test", key)).note(Topic.object(Kind.POD, key.sibling("never-cached")));

        rig.space.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: later}}");
        rig.shared.cluster.restartApiServer();
        assertThat(rig.space.until("a wake-up", () -> Optional.ofNullable(woken.getNow(null))))
                .isEqualTo(key);
    }

    @Test
    void aFailureWhoseTextVariesIsShownOnceSoThatItsOwnWriteBringsNoLoop(Vertx vertx) {
        rig.restore("r", ApiRig.ONE_CLAIM);
        Pass pass = Kube.assemble(vertx, new KubeApi(transport), Set.of(), Clock.systemUTC())
                .passFor(new Waiter("test", new ObjectKey(rig.space.name(), "r")));
        assertThat(Stream.of(40001, 40002).map(port -> {
                    Records.showFailure(
                                    pass,
                                    Kind.RESTORE,
                                    new IOException(
                                            "POST /apis/batch/v1/jobs was answered 500: webhook, from port " + port),
                                    phase -> false)
                            .await()
                            .indefinitely();
                    return Rig.ready(rig.space.get(Kind.RESTORE, "r").status().conditions())
                            .getMessage();
                }))
                .allMatch(message -> message.endsWith("40001"));
    }
}
