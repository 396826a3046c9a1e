package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.kube.Async.just;

import com.google.protobuf.Message;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.rpc.Rpc;
import dev.rekindle.cnpg.wire.IdentityWire;
import dev.rekindle.cnpg.wire.MetricsWire;
import dev.rekindle.kube.model.Text;
import io.smallrye.mutiny.Uni;
import io.vertx.grpc.server.GrpcServer;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The gRPC service through which CloudNativePG exports the backup metrics. */
record MetricsService(WorkerThreads workers, StanzaResolver stanzas, BackupMetrics metrics) {
    private static final Logger LOG = LoggerFactory.getLogger(MetricsService.class);

    void register(GrpcServer grpc) {
        MetricsWire.MetricsCalls.Builder calls = MetricsWire.MetricsCalls.newBuilder();
        calls.addCapabilitiesBuilder().getRpcBuilder().setType(MetricsWire.MetricsCalls.Type.TYPE_METRICS);
        new Rpc(grpc, "cnpgi.metrics.v1.Metrics")
                .constant("GetCapabilities", calls.build())
                .constant("Define", BackupMetrics.definitions())
                .method("Collect", MetricsWire.Scrape.getDefaultInstance(), this::collect);
    }

    /** Answers at once with the known values, so that a scrape never waits for a repository. */
    private Uni<Message> collect(MetricsWire.Scrape call) {
        if (metrics.claimRefresh()) {
            refreshInBackground(Rpc.cluster(call.getClusterDefinition()));
        }
        return just(metrics.samples());
    }

    private void refreshInBackground(PostgresCluster cluster) {
        workers.run(() -> refresh(cluster))
                .subscribe()
                .with(
                        refreshed -> {},
                        failure -> LOG.warn("The metrics keep their last values: {}", Text.describe(failure)));
    }

    private Message refresh(PostgresCluster cluster) throws IOException, InterruptedException {
        metrics.update(stanzas.require(cluster, PostgresCluster.Role.ARCHIVE).catalogOfAllRepositories());
        return IdentityWire.Nothing.getDefaultInstance();
    }
}
