package dev.rekindle.kube.control.internal;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.bus.Waiter;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePhase;
import dev.rekindle.api.restore.RestoreStatus;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Channel;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.control.Kube;
import dev.rekindle.kube.control.Leadership;
import dev.rekindle.kube.control.Next;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.watch.Watched;
import dev.rekindle.kube.watch.Watches;
import io.smallrye.mutiny.Uni;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The API server is a stand-in that holds one Restore and records each write. */
class LifecycleTest implements Reconciler<Restore, RestoreStatus>, Channel {
    private final List<String> happened = new ArrayList<>();
    private final ObjectNode stored =
            Json.readYaml("metadata: {name: r, namespace: n, resourceVersion: '1'}", ObjectNode.class);
    private final Lifecycle<Restore, RestoreStatus> lifecycle = new Lifecycle<>(this);
    private Stage stage = Stage.ACTIVE;
    private Uni<Outcome<RestoreStatus>> decision = just(Outcome.save(in(RestorePhase.Running)));
    private boolean statusConflicts;

    private static RestoreStatus in(RestorePhase phase) {
        return Json.readYaml("phase: " + phase, RestoreStatus.class);
    }

    private CompletableFuture<Next> pass(String name) {
        KubeApi api = new KubeApi(this);
        Kube kube = Kube.assemble(
                null, api, new Watches(api, Set.of(), Watched.all()), Clock.systemUTC(), Leadership.uncontested());
        return lifecycle
                .run(kube.passFor(new Waiter("test", new ObjectKey("n", name))))
                .subscribeAsCompletionStage();
    }

    @Test
    void theFinalizerIsOnBeforeTheReconcilerActsAndEventsFollowTheStatus() {
        assertThat(pass("r").join()).isEqualTo(Next.ON_CHANGE);
        assertThat(happened)
                .containsExactly("finalizers [\"rekindle.dev/cleanup\"]", "advance", "status", "announce Running");
    }

    @Test
    void anUnchangedStatusIsNotWritten() {
        pass("r").join();
        happened.clear();
        pass("r").join();
        assertThat(happened).contains("advance").doesNotContain("status");
    }

    @Test
    void theFinalizerGoesOnlyAfterTheLastStatusIsWritten() {
        pass("r").join();
        happened.clear();
        stage = Stage.CLEANING_UP;
        decision = just(Outcome.save(in(RestorePhase.Failed)).andRemoveFinalizer());
        statusConflicts = true;
        assertThatThrownBy(pass("r")::join).hasMessageContaining("409");
        assertThat(happened).containsExactly("cleanUp");

        statusConflicts = false;
        pass("r").join();
        assertThat(happened).containsExactly("cleanUp", "cleanUp", "status", "announce Failed", "finalizers []");
    }

    @Test
    void aSettledObjectGetsNoFinalizer() {
        stage = Stage.SETTLED;
        pass("r").join();
        assertThat(happened).isEmpty();
    }

    @Test
    void aFailedPassIsShownOnItsObjectAndStillFails() {
        decision = Uni.createFrom().failure(new IllegalStateException("broken"));
        assertThatThrownBy(pass("r")::join).hasMessageContaining("broken");
        assertThat(happened).endsWith("advance", "show broken");
    }

    @Test
    void aLockHoldsOtherPassesOffUntilTheStatusIsWritten() {
        CompletableFuture<Outcome<RestoreStatus>> slow = new CompletableFuture<>();
        decision = Uni.createFrom().completionStage(slow);
        CompletableFuture<Next> first = pass("r");

        assertThat(pass("other").join()).isInstanceOf(Next.After.class);
        assertThat(happened).containsOnlyOnce("advance");

        slow.complete(Outcome.save(in(RestorePhase.Running)));
        first.join();
        assertThat(pass("other").join()).isEqualTo(Next.ON_CHANGE);
    }

    @Override
    public Kind<Restore> kind() {
        return Kind.RESTORE;
    }

    @Override
    public boolean usesFinalizer() {
        return true;
    }

    @Override
    public Stage stageOf(Restore restore) {
        return stage;
    }

    @Override
    public Optional<ObjectKey> lockOf(Restore restore) {
        return Optional.of(new ObjectKey("n", "shared"));
    }

    @Override
    public Uni<Outcome<RestoreStatus>> advance(Pass pass, Restore restore) {
        happened.add("advance");
        return decision;
    }

    @Override
    public Uni<Outcome<RestoreStatus>> cleanUp(Pass pass, Restore restore) {
        happened.add("cleanUp");
        return decision;
    }

    @Override
    public void announce(Pass pass, Restore before, Restore saved) {
        happened.add("announce " + saved.status().phase());
    }

    @Override
    public Uni<?> showFailure(Pass pass, Optional<Restore> restore, Throwable failure) {
        happened.add("show " + failure.getMessage());
        return done();
    }

    @Override
    public Uni<String> send(String method, String path, Object body) {
        if (method.equals("PUT") && statusConflicts) {
            return Uni.createFrom().failure(ApiException.answering(method, path, 409, "{}"));
        }
        if (method.equals("PUT")) {
            stored.set("status", Json.MAPPER.valueToTree(body).get("status"));
            happened.add("status");
        } else if (method.equals("PATCH")) {
            JsonNode finalizers = Json.MAPPER.valueToTree(body).at("/metadata/finalizers");
            stored.withObjectProperty("metadata").set("finalizers", finalizers);
            happened.add("finalizers " + finalizers);
        }
        return just(Json.write(stored));
    }

    @Override
    public Uni<Void> stream(String path, Consumer<String> onLine) {
        return Uni.createFrom().nothing();
    }
}
