package dev.rekindle.system.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.faults.MemoryApi;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Query;
import dev.rekindle.kube.Transport;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.system.rig.ApiRig;
import dev.rekindle.system.rig.Rig;
import dev.rekindle.testbed.cluster.TestCluster;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Vertx;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the operator relies on in an API server, asked of the real one and of the fault harness's stand-in alike. */
@Tag("own-crds")
class ApiContractIT {
    private static final String BACKUP = "backup: {name: nightly, namespace: any}, " + ApiRig.ONE_CLAIM;

    @RegisterExtension
    final Rig rig = new Rig(TestCluster.Form.API);

    private final Vertx vertx = Vertx.vertx();
    private Transport transport;
    private KubeApi api;

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest
    @ValueSource(strings = {"real", "in memory"})
    private @interface OnBoth {}

    private void use(String server) {
        transport = new Transport(vertx, rig.shared.config(), Duration.ofSeconds(30));
        api = new KubeApi(server.equals("real") ? transport : new MemoryApi(Clock.systemUTC()));
    }

    @AfterEach
    void close() {
        transport.close();
        vertx.close().await();
    }

    private static <T> T now(Uni<T> call) {
        return call.await().indefinitely();
    }

    private static void refused(int code, Uni<?> call) {
        assertThatThrownBy(() -> now(call)).matches(ApiException.withCode(code), "answered " + code);
    }

    private <T extends HasMetadata> T object(Kind<T> kind, String metadata, String fields) {
        return Json.readYaml(
                "{apiVersion: %s, kind: %s, metadata: {namespace: %s, %s}, %s}"
                        .formatted(kind.apiVersion(), kind.name(), rig.space.name(), metadata, fields),
                kind.type());
    }

    private Restore create(String metadata) {
        return now(api.create(
                Kind.RESTORE, object(Kind.RESTORE, metadata, "spec: {" + BACKUP + "}, status: {duration: 1s}")));
    }

    private Optional<Restore> reread(Restore restore) {
        return now(api.get(Kind.RESTORE, ObjectKey.of(restore)));
    }

    private Uni<Restore> setMetadata(Restore asRead, String field, Object value) {
        return api.patch(Kind.RESTORE, asRead, Map.of("metadata", Map.of(field, value)));
    }

    @OnBoth
    void aNameIsTakenOnceAndANamesakeHasAnotherUid(String server) {
        use(server);
        Restore first = create("name: r");
        assertThat(first.getStatus()).isNull();
        assertThat(Meta.created(first).getNano()).isZero();
        assertThatThrownBy(() -> create("name: r")).matches(ApiException.withCode(409));

        now(api.delete(Kind.RESTORE, first));
        assertThat(reread(first)).isEmpty();
        refused(404, api.replaceStatus(Kind.RESTORE, first, Map.of()));
        Restore second = create("name: r");

        assertThat(second.uid()).isNotEqualTo(first.uid());
        refused(409, api.delete(Kind.RESTORE, first));
        refused(409, api.replaceStatus(Kind.RESTORE, first, Map.of()));
        assertThat(reread(first)).isPresent();
    }

    @OnBoth
    void aWriteFromAnOldVersionIsRefusedAndOneThatChangesNothingMakesNoNewOne(String server) {
        use(server);
        Restore old = create("name: r");
        Restore current = now(api.replaceStatus(Kind.RESTORE, old, Map.of("duration", "2s")));

        refused(409, api.replaceStatus(Kind.RESTORE, old, Map.of()));
        refused(409, setMetadata(old, "labels", Map.of("a", "b")));
        refused(409, api.setFields(Kind.RESTORE, old, Map.of("/spec/cancel", true), false));
        refused(409, api.deleteUnchanged(Kind.RESTORE, old));
        assertThat(now(api.replaceStatus(Kind.RESTORE, current, current.status()))
                        .getMetadata())
                .isEqualTo(current.getMetadata());
    }

    @OnBoth
    void onlyTheSpecRaisesTheGenerationAndADryRunStoresNothing(String server) {
        use(server);
        Restore restore = now(setMetadata(
                now(api.replaceStatus(Kind.RESTORE, create("name: r, labels: {a: b}"), Map.of("duration", "2s"))),
                "labels",
                Map.of("c", "d")));
        assertThat(restore.getMetadata().getLabels()).containsOnlyKeys("a", "c");
        assertThat(restore.getMetadata().getGeneration()).isOne();

        now(api.setFields(Kind.RESTORE, restore, Map.of("/spec/cancel", true), true));
        Restore rehearsed =
                now(api.rehearseCreate(Kind.RESTORE, object(Kind.RESTORE, "name: dry", "spec: {" + BACKUP + "}")));
        assertThat(reread(rehearsed)).isEmpty();
        now(api.setFields(Kind.RESTORE, restore, Map.of("/spec/cancel", true), false));

        Restore changed = reread(restore).orElseThrow();
        assertThat(changed.getMetadata().getGeneration()).isEqualTo(2);
        assertThat(changed.getSpec().cancel()).isTrue();
        assertThat(changed.status()).isEqualTo(restore.status());
    }

    @OnBoth
    void aFinalizerHoldsAnObjectAndAClaimGetsOneUnasked(String server) {
        use(server);
        Restore restore = create("name: r, finalizers: [rekindle.dev/cleanup]");
        now(api.delete(Kind.RESTORE, restore));
        Restore held = reread(restore).orElseThrow();
        assertThat(Meta.terminating(held)).isTrue();
        assertThat(held.getMetadata().getGeneration()).isEqualTo(2);
        now(setMetadata(held, "finalizers", List.of()));
        assertThat(reread(restore)).isEmpty();

        PersistentVolumeClaim claim =
                now(api.create(Kind.CLAIM, object(Kind.CLAIM, "name: data", "spec: " + ApiRig.VOLUME)));
        assertThat(claim.getFinalizers()).containsExactly("kubernetes.io/pvc-protection");
        assertThat(claim.getStatus().getPhase()).isEqualTo("Pending");
    }

    @OnBoth
    void aWatchGoesOnFromAListAndTellsOfWhatEntersAndLeavesItsSelection(String server) {
        use(server);
        Query chosen = Query.in(rig.space.name()).labelled("a", "b");
        Restore inside = create("name: inside, labels: {a: b}");
        Restore outside = create("name: outside, labels: {a: c}");
        List<String> seen = new CopyOnWriteArrayList<>();
        String version = now(api.scan(
                Kind.RESTORE, chosen, item -> seen.add(KubeApi.keyOf(item).name())));
        Restore entered = now(setMetadata(outside, "labels", Map.of("a", "b")));

        Cancellable watch = api.watch(
                        Kind.RESTORE,
                        chosen,
                        version,
                        Duration.ofMinutes(1),
                        event -> seen.add(event.path("type").asString() + " "
                                + KubeApi.keyOf(event.path("object")).name()))
                .subscribe()
                .with(ended -> {});
        now(api.replaceStatus(Kind.RESTORE, entered, Map.of("duration", "2s")));
        now(setMetadata(inside, "labels", Map.of("a", "c")));
        now(api.delete(Kind.RESTORE, entered));
        rig.space.until("the events", () -> Optional.of(seen).filter(all -> all.contains("DELETED outside")));
        watch.cancel();

        assertThat(seen)
                .filteredOn(event -> !event.startsWith("BOOKMARK"))
                .containsExactly("inside", "ADDED outside", "MODIFIED outside", "DELETED inside", "DELETED outside");
    }
}
