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

/** Where the host finds the plugin. */
public sealed interface Endpoint {

    /** Call it from a verticle's start. */
    Future<HttpServer> listen(Vertx vertx, Handler<HttpServerRequest> handler);

    /** Cleartext, in a folder whose every entry the host takes for a plugin. */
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

    /** Mutual TLS. The files are read again each second, since the host reconnects as soon as they are renewed. */
    record MutualTls(String host, int port, Certificates certificates) implements Endpoint {
        private static final Logger LOG = LoggerFactory.getLogger(MutualTls.class);

        @Override
        public Future<HttpServer> listen(Vertx vertx, Handler<HttpServerRequest> handler) {
            HttpServerConfig config = new HttpServerConfig().setVersions(HttpVersion.HTTP_2);
            return vertx.executeBlocking(certificates::read)
                    .compose(first -> vertx.createHttpServer(config, first.options(vertx))
                            .requestHandler(handler)
                            .listen(port, host)
                            .onSuccess(server -> renew(vertx, server, first)));
        }

        private void renew(Vertx vertx, HttpServer server, Certificates.Contents seen) {
            vertx.setTimer(
                    1000,
                    timer -> vertx.executeBlocking(certificates::read)
                            .otherwise(seen)
                            .onSuccess(now -> {
                                if (!now.equals(seen)) {
                                    vertx.executeBlocking(() -> now.options(vertx))
                                            .compose(options -> server.updateSSLOptions(options, true))
                                            .onSuccess(updated -> LOG.info("Serving with the renewed certificates"))
                                            .onFailure(failure -> LOG.warn(
                                                    "Keeping the certificates in use, since the new ones are unusable: {}",
                                                    Text.describe(failure)));
                                }
                                renew(vertx, server, now);
                            }));
        }
    }
}
