package dev.rekindle.cnpg.sidecar;

import com.google.protobuf.Message;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.rpc.Rpc;
import dev.rekindle.cnpg.wire.WalWire;
import io.smallrye.mutiny.Uni;
import io.vertx.grpc.server.GrpcServer;
import java.util.Optional;

/** The gRPC service that CloudNativePG calls to restore the base backup of a recovery. */
record RestoreService(WorkerThreads workers, BackupRestorer restorer) {
    void register(GrpcServer grpc) {
        WalWire.RestoreCalls.Builder calls = WalWire.RestoreCalls.newBuilder();
        calls.addCapabilitiesBuilder().setKind(WalWire.RestoreCalls.Kind.KIND_RESTORE);
        new Rpc(grpc, "cnpgi.wal.v1.RestoreJobHooks")
                .constant("GetCapabilities", calls.build())
                .method("Restore", WalWire.Recover.getDefaultInstance(), this::restore);
    }

    private Uni<Message> restore(WalWire.Recover call) {
        PostgresCluster cluster = Rpc.cluster(call.getClusterDefinition());
        Optional<Boolean> checkEmptyArchive =
                call.hasCheckEmptyWalArchive() ? Optional.of(call.getCheckEmptyWalArchive()) : Optional.empty();
        return workers.run(() -> WalWire.Recovered.newBuilder()
                .setRestoreConfig(restorer.restore(cluster, checkEmptyArchive))
                .build());
    }
}
