package dev.rekindle.cnpg.sidecar;

import com.google.protobuf.Message;
import dev.rekindle.api.Json;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.rpc.Endpoint;
import dev.rekindle.cnpg.wire.BackupWire;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.io.IOException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a backup in this Pod when a standby's {@link RelayClient} asks for one. The request's body is CloudNativePG's
 * own request. The response is a line break every few seconds, as a sign of life, and then a {@link RelayAnswer}.
 *
 * @param signOfLife the time between two signs of life
 */
record RelayServer(
        Vertx vertx, InstanceCertificates certificates, WorkerThreads workers, Duration signOfLife, Backups backups) {
    static final int PORT = 8442;
    static final Duration SIGN_OF_LIFE = Duration.ofSeconds(10);

    private static final Logger LOG = LoggerFactory.getLogger(RelayServer.class);

    /** Takes a backup of the database in this Pod. */
    interface Backups {
        Message take(BackupWire.Take call) throws IOException, InterruptedException;
    }

    /** Listens as soon as the certificates exist. A failure is only logged, since archiving must go on without it. */
    void listenWhenPossible() {
        awaitCertificates().compose(present -> listen("0.0.0.0", PORT)).onFailure(failure -> {
            LOG.warn("Standbys cannot ask this Pod for a backup on port {}: {}", PORT, Text.describe(failure));
            vertx.setTimer(Duration.ofMinutes(1).toMillis(), later -> listenWhenPossible());
        });
    }

    private Future<Void> awaitCertificates() {
        Promise<Void> present = Promise.promise();
        vertx.setPeriodic(
                1000,
                timer -> vertx.executeBlocking(certificates::arePresent).onSuccess(found -> {
                    if (found && vertx.cancelTimer(timer)) {
                        present.complete();
                    }
                }));
        return present.future();
    }

    Future<HttpServer> listen(String host, int port) {
        return new Endpoint.MutualTls(host, port, certificates.forServing()).listen(vertx, this::admit);
    }

    /** Checks the caller before it reads the body, so that a stranger cannot fill the sidecar's memory. */
    private void admit(HttpServerRequest request) {
        request.pause();
        vertx.executeBlocking(() -> certificates.isOfAStandby(
                        request.connection().peerCertificates().get(0)))
                .compose(admitted -> admitted ? request.resume().body() : Future.failedFuture(notAStandby()))
                .onSuccess(body -> answer(body, request.response()))
                .onFailure(
                        failure -> request.response().setStatusCode(403).end(Json.write(RelayAnswer.failure(failure))));
    }

    private void answer(Buffer body, HttpServerResponse response) {
        Context loop = vertx.getOrCreateContext();
        long signsOfLife = vertx.setPeriodic(signOfLife.toMillis(), timer -> response.write("\n"));
        Cancellable running = workers.run(() -> backups.take(BackupWire.Take.parseFrom(body.getBytes())))
                .map(RelayAnswer::success)
                .onFailure()
                .recoverWithItem(RelayAnswer::failure)
                .emitOn(task -> loop.runOnContext(ignored -> task.run()))
                .onTermination()
                .invoke(() -> vertx.cancelTimer(signsOfLife))
                .subscribe()
                .with(answer -> response.end(Json.write(answer)));
        response.closeHandler(closed -> running.cancel()).exceptionHandler(lost -> running.cancel());
    }

    private static PluginException notAStandby() {
        return PluginException.refusal(
                "The caller's certificate is not this Cluster's replication certificate. If that certificate is being renewed, take the backup again.");
    }
}
