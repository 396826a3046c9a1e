package dev.rekindle.cnpg.sidecar;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.plan.internal.TimelineHistory;
import dev.rekindle.cnpg.wire.BackupWire;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.model.Text;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Asks the primary's {@link RelayServer} for a backup, on behalf of a standby. CloudNativePG prefers a standby for a
 * backup and calls only that Pod, but pgBackRest needs the primary's files.
 *
 * @param silence how long the primary may send nothing before it counts as lost
 */
record RelayClient(Vertx vertx, Layout layout, InstanceCertificates certificates, int port, Duration silence) {
    RelayClient(Vertx vertx, Layout layout, InstanceCertificates certificates) {
        this(vertx, layout, certificates, RelayServer.PORT, RelayServer.SIGN_OF_LIFE.multipliedBy(12));
    }

    /** Whether this Pod is a standby of another Pod. A replica cluster has no Pod that could take a backup. */
    boolean isNeeded(PostgresCluster cluster) {
        return !cluster.bootstrapping()
                && !cluster.isReplica()
                && !cluster.currentPrimary().equals(layout.pod())
                && Files.exists(layout.dataDirectory().resolve("standby.signal"));
    }

    /** Cancelling closes the connection, which stops the backup on the primary. */
    @CheckReturnValue
    Uni<BackupWire.Taken> take(PostgresCluster cluster, BackupWire.Take call) {
        return offTheLoop(() -> vertx.createHttpClient(options()))
                .chain(client -> Uni.createFrom()
                        .deferred(() -> exchange(client, cluster, call))
                        .onTermination()
                        .invoke(client::close))
                .chain(answer -> offTheLoop(() -> accept(answer.toString(), cluster)));
    }

    private <T> Uni<T> offTheLoop(Callable<T> work) {
        return Async.from(() -> vertx.executeBlocking(work).toCompletionStage());
    }

    private Uni<Buffer> exchange(HttpClient client, PostgresCluster cluster, BackupWire.Take call) {
        String address = addressOfPrimary(cluster);
        return Async.from(() -> client.request(HttpMethod.POST, port, address, "/backup")
                        .compose(request ->
                                request.send(Buffer.buffer(call.toByteArray())).compose(HttpClientResponse::body))
                        .toCompletionStage())
                .onFailure()
                .transform(lost -> new PluginException(
                        PluginException.Code.UNAVAILABLE,
                        "This standby asked the primary, %s, for the backup on port %d of %s, and got no answer (%s). After a failover or a restart, take the backup again. Otherwise allow that port between the Cluster's Pods, or set spec.target: primary on the Backup."
                                .formatted(cluster.currentPrimary(), port, address, Text.describe(lost))));
    }

    private BackupWire.Taken accept(String answer, PostgresCluster cluster) throws IOException {
        BackupWire.Taken taken =
                Json.MAPPER.readValue(answer, RelayAnswer.class).orThrow(cluster.currentPrimary());
        requireNoFailover(taken);
        return taken;
    }

    private HttpClientOptions options() throws IOException {
        return new HttpClientOptions()
                .setProtocolVersion(HttpVersion.HTTP_2)
                .setSsl(true)
                .setUseAlpn(true)
                .setSslHandshakeTimeout(PodChannel.TIMEOUT.toSeconds())
                .setKeyCertOptions(certificates.forCalling())
                .setTrustOptions(certificates.trustingThePrimary())
                // The one trusted certificate names the Cluster's Services, and not a Pod's address.
                .setVerifyHost(false)
                .setReadIdleTimeout((int) silence.toMillis())
                .setIdleTimeoutUnit(TimeUnit.MILLISECONDS);
    }

    private static String addressOfPrimary(PostgresCluster cluster) {
        String address = cluster.tree()
                .at("/status/instancesReportedState")
                .path(cluster.currentPrimary())
                .path("ip")
                .asString("");
        if (address.isEmpty()) {
            throw new PluginException(
                    PluginException.Code.UNAVAILABLE,
                    "This standby must ask the primary, %s, for the backup, but the Cluster's status gives no address for it. Take the backup again once the Cluster is healthy, or set spec.target: primary on the Backup."
                            .formatted(cluster.currentPrimary()));
        }
        return address.contains(":") ? "[" + address + "]" : address;
    }

    /**
     * A primary that was cut off can finish a backup after another instance has replaced it. This standby then holds
     * the history file of a newer timeline, often before the repository does.
     */
    private void requireNoFailover(BackupWire.Taken taken) throws IOException {
        long backedUp = TimelineHistory.timelineOf(taken.getBeginWal());
        try (Stream<Path> files = Files.list(layout.wal())) {
            if (files.map(file -> String.valueOf(file.getFileName()))
                    .filter(name -> name.matches("[0-9A-F]{8}\\.history"))
                    .anyMatch(name -> TimelineHistory.timelineOf(name) > backedUp)) {
                throw BackupRunner.failedOver(taken.getBackupId());
            }
        }
    }
}
