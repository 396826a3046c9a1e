package dev.rekindle.cnpg.rpc;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.kube.model.Text;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerConfig;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The address at which CloudNativePG reaches the plugin. */
public sealed interface Endpoint {

    /** Starts the server. Call this from a verticle's {@code start}. */
    Future<HttpServer> listen(Vertx vertx, Handler<HttpServerRequest> handler);

    /** A Unix socket without TLS. CloudNativePG takes every entry of the folder for a plugin's socket. */
    record UnixSocket(Path folder) implements Endpoint {
        @Override
        public Future<HttpServer> listen(Vertx vertx, Handler<HttpServerRequest> handler) {
            Path socket = folder.resolve(PostgresCluster.PLUGIN);
            return vertx.executeBlocking(() -> Files.deleteIfExists(socket))
                    .compose(stale -> vertx.createHttpServer()
                            .requestHandler(handler)
                            .listen(SocketAddress.domainSocketAddress(socket.toString())));
        }
    }

    /**
     * A TCP port with mutual TLS. The certificate files are read again every second, because CloudNativePG reconnects
     * as soon as they are renewed.
     */
    record MutualTls(String host, int port, Certificates certificates) implements Endpoint {
        private static final Logger LOG = LoggerFactory.getLogger(MutualTls.class);

        @Override
        public Future<HttpServer> listen(Vertx vertx, Handler<HttpServerRequest> handler) {
            HttpServerConfig config = new HttpServerConfig().setVersions(HttpVersion.HTTP_2);
            return vertx.executeBlocking(certificates::read)
                    .compose(initial -> vertx.createHttpServer(config, initial.options(vertx))
                            .requestHandler(handler)
                            .listen(port, host)
                            .onSuccess(server -> scheduleReload(vertx, server, initial)));
        }

        private void scheduleReload(Vertx vertx, HttpServer server, Certificates.Contents previous) {
            vertx.setTimer(1000, timer -> reload(vertx, server, previous));
        }

        private void reload(Vertx vertx, HttpServer server, Certificates.Contents previous) {
            vertx.executeBlocking(certificates::read).otherwise(previous).onSuccess(current -> {
                if (!current.equals(previous)) {
                    install(vertx, server, current);
                }
                scheduleReload(vertx, server, current);
            });
        }

        private static void install(Vertx vertx, HttpServer server, Certificates.Contents renewed) {
            vertx.executeBlocking(() -> renewed.options(vertx))
                    .compose(options -> server.updateSSLOptions(options, true))
                    .onSuccess(updated -> LOG.info("Serving with the renewed certificates"))
                    .onFailure(failure -> LOG.warn(
                            "Keeping the certificates in use, since the new ones are unusable: {}",
                            Text.describe(failure)));
        }
    }
}
