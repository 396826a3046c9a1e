package dev.rekindle.deploy;

import dev.rekindle.deploy.input.InputException;
import dev.rekindle.kube.Channel;
import dev.rekindle.kube.DryRun;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.Transport;
import dev.rekindle.kube.UndecodableException;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.Config;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import tools.jackson.core.JacksonException;

/** A short-lived connection to a cluster, for one command. */
final class ClusterConnection implements AutoCloseable {
    /** A command may take seconds to read one large list. Nothing else waits for its event loop, so no warning is due. */
    private final Vertx vertx = Vertx.vertx(new VertxOptions().setMaxEventLoopExecuteTime(Long.MAX_VALUE));

    private final Optional<Config> config;
    private final Optional<Transport> transport;

    ClusterConnection(Optional<Config> config) {
        this.config = config;
        this.transport = config.map(cluster -> new Transport(vertx, cluster, Duration.ofSeconds(30)));
    }

    Vertx vertx() {
        return vertx;
    }

    /** An API that drops every write, and looks in the given objects before it asks the cluster. */
    KubeApi readOnly(List<GenericKubernetesResource> overlay) {
        return new KubeApi(new DryRun(overlay, transport.map(Channel.class::cast)));
    }

    KubeApi api() {
        return new KubeApi(transport.orElseThrow());
    }

    /** Runs the work on an event loop, as the controllers would, and blocks until the work has ended. */
    <T> T await(Supplier<Uni<T>> work) {
        Context loop = vertx.getOrCreateContext();
        return Uni.createFrom()
                .<T>deferred(work::get)
                .runSubscriptionOn(task -> loop.runOnContext(ignored -> task.run()))
                .onFailure()
                .transform(this::forUser)
                .await()
                .indefinitely();
    }

    private Throwable forUser(Throwable failure) {
        if (failure instanceof StartException) {
            return failure;
        }
        if (failure instanceof InputException || failure instanceof UndecodableException) {
            return new InputException(Text.describe(failure));
        }
        if (failure instanceof NullPointerException
                || failure instanceof IndexOutOfBoundsException
                || failure instanceof JacksonException
                || failure instanceof ClassCastException) {
            return new InputException(
                    "An object that the plan depends on lacks a field that every stored one has, or holds the wrong type. Check the files with: kubectl apply --dry-run=server");
        }
        return new StartException("Cannot read from %s: %s. Check the kubeconfig and its permissions."
                .formatted(config.map(Config::getMasterUrl).orElse("the files"), Text.describe(failure)));
    }

    @Override
    public void close() {
        vertx.deploymentIDs().forEach(id -> vertx.undeploy(id).await());
        transport.ifPresent(Transport::close);
        vertx.close().await();
    }
}
