package dev.rekindle.cnpg.rpc;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.wire.IdentityWire;
import io.vertx.core.Vertx;
import io.vertx.grpc.server.GrpcServer;
import io.vertx.grpc.server.GrpcServerOptions;
import java.util.List;

/** The gRPC Identity service, which CloudNativePG calls first on every connection. */
public final class Identity {
    public static final String VERSION =
            requireNonNullElse(Identity.class.getPackage().getImplementationVersion(), "unpackaged");
    public static final String DISPLAY_NAME = "Rekindle for pgBackRest";
    /** The same limit as in Go's gRPC. Every call carries a whole Cluster. */
    private static final int MAX_MESSAGE_SIZE = 4 << 20;

    private Identity() {}

    /** Creates a server that advertises these services. The caller must register their methods. */
    public static GrpcServer offering(Vertx vertx, List<IdentityWire.ServiceType> services) {
        GrpcServer server = GrpcServer.server(vertx, new GrpcServerOptions().setMaxMessageSize(MAX_MESSAGE_SIZE));
        IdentityWire.Services.Builder offered = IdentityWire.Services.newBuilder();
        services.forEach(
                type -> offered.addCapabilitiesBuilder().getServiceBuilder().setType(type));
        new Rpc(server, "cnpgi.identity.v1.Identity")
                .constant(
                        "GetPluginMetadata",
                        IdentityWire.Metadata.newBuilder()
                                .setName(PostgresCluster.PLUGIN)
                                .setVersion(VERSION)
                                .setDisplayName(DISPLAY_NAME)
                                .setDescription("Archives WAL, takes backups and restores with pgBackRest.")
                                .setLicense("Apache-2.0")
                                .build())
                .constant("GetPluginCapabilities", offered.build())
                .constant(
                        "Probe",
                        IdentityWire.Readiness.newBuilder().setReady(true).build());
        return server;
    }
}
