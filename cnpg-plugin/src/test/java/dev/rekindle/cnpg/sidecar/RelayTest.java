package dev.rekindle.cnpg.sidecar;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.Samples.segment;
import static dev.rekindle.cnpg.sidecar.PgBackRestStandIn.layoutIn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.wire.BackupWire;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A standby's sidecar and the primary's, over real TLS on loopback. The backup itself is a stand-in. */
@Timeout(120)
class RelayTest {
    private static final PostgresCluster HEALTHY =
            cluster(ARCHIVES, "currentPrimary: db-1, instancesReportedState: {db-1: {ip: 127.0.0.1}}");
    private static final BackupWire.Take FULL =
            BackupWire.Take.newBuilder().putParameters("type", "full").build();
    private static final BackupWire.Taken TAKEN = BackupWire.Taken.newBuilder()
            .setBackupId("F")
            .setInstanceId("db-1")
            .setBeginWal(segment(3))
            .build();

    @TempDir
    static Path issued;

    private final Vertx vertx = Vertx.vertx();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<BackupWire.Take> asked = new CopyOnWriteArrayList<>();
    private final CountDownLatch began = new CountDownLatch(1);
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final Path root;
    private final Layout standby;
    private Duration signOfLife = Duration.ofMillis(100);
    private HttpServer server;

    RelayTest(@TempDir Path root) throws IOException {
        this.root = root;
        standby = layoutIn(root, "db-2");
        Files.createDirectories(standby.wal());
        Files.createFile(standby.dataDirectory().resolve("standby.signal"));
    }

    /** One authority signs everything, and the keys have the form that CloudNativePG writes. The commands keep to options that LibreSSL has too, since that is the openssl of macOS. */
    @BeforeAll
    static void issueCertificates() throws IOException, InterruptedException {
        String script = """
                for name in ca server other-server replica application; do
                  openssl ecparam -name prime256v1 -genkey -noout -out $name.key
                  signer="-CA ca.crt -CAkey ca.key -CAcreateserial" authority=FALSE
                  [ $name != ca ] || signer="-signkey ca.key" authority=TRUE
                  echo basicConstraints=CA:$authority >extensions
                  openssl req -new -key $name.key -subj /CN=$name |
                    openssl x509 -req -sha256 -days 2 -extfile extensions $signer -out $name.crt
                  [ $name = ca ] || cat ca.crt >>$name.crt
                done""";
        Process openssl = new ProcessBuilder("sh", "-ec", script)
                .directory(issued.toFile())
                .inheritIO()
                .start();
        assertThat(openssl.waitFor()).isZero();
    }

    @AfterEach
    void close() {
        threads.shutdownNow();
        vertx.close().await();
    }

    private InstanceCertificates certificates(String server, String client) throws IOException {
        Path folder = Files.createTempDirectory(root, "certificates");
        Files.copy(issued.resolve("ca.crt"), folder.resolve("client-ca.crt"));
        for (String ending : List.of(".crt", ".key")) {
            Files.copy(issued.resolve(server + ending), folder.resolve("server" + ending));
            Files.copy(issued.resolve(client + ending), folder.resolve("streaming_replica" + ending));
        }
        return new InstanceCertificates(folder);
    }

    private void serve(String certificate, RelayServer.Backups backups) throws IOException {
        server = new RelayServer(
                        vertx, certificates(certificate, "replica"), new WorkerThreads(threads), signOfLife, backups)
                .listen("127.0.0.1", 0)
                .await();
    }

    private RelayClient client(String certificate, Duration silence) throws IOException {
        return new RelayClient(vertx, standby, certificates("server", certificate), server.actualPort(), silence);
    }

    private BackupWire.Taken ask() throws IOException {
        return client("replica", Duration.ofMinutes(1))
                .take(HEALTHY, FULL)
                .await()
                .indefinitely();
    }

    private BackupWire.Taken succeed(BackupWire.Take call) {
        asked.add(call);
        return TAKEN;
    }

    private BackupWire.Taken neverEnd(BackupWire.Take call) throws InterruptedException {
        began.countDown();
        try {
            new CountDownLatch(1).await();
            return TAKEN;
        } finally {
            stopped.countDown();
        }
    }

    @Test
    void thePrimaryGetsTheRequestAndTheStandbyItsAnswer() throws Exception {
        serve("server", this::succeed);

        assertThat(ask()).isEqualTo(TAKEN);
        assertThat(asked).containsExactly(FULL);
    }

    @Test
    void thePrimarysErrorKeepsItsCodeAndText() throws Exception {
        serve("server", call -> {
            throw new PluginException(PluginException.Code.ABORTED, "Another backup holds the lock.");
        });

        assertThatThrownBy(this::ask)
                .hasMessage("The backup failed on the primary, db-1. Another backup holds the lock.")
                .hasFieldOrPropertyWithValue("code", PluginException.Code.ABORTED);
    }

    @Test
    void anApplicationsCertificateFromTheSameAuthorityGetsNoBackup() throws Exception {
        serve("server", this::succeed);

        assertThatThrownBy(() -> client("application", Duration.ofMinutes(1))
                        .take(HEALTHY, FULL)
                        .await()
                        .indefinitely())
                .hasMessageContaining("not this Cluster's replication certificate");
        assertThat(asked).isEmpty();
    }

    @Test
    void anotherServerFromTheSameAuthorityIsNotAsked() throws Exception {
        serve("other-server", this::succeed);

        assertThatThrownBy(this::ask).hasMessageContaining("got no answer");
        assertThat(asked).isEmpty();
    }

    @Test
    void aPrimaryThatCannotBeReachedIsNamedWithItsPort() throws Exception {
        serve("server", this::succeed);
        RelayClient client = client("replica", Duration.ofMinutes(1));
        server.close().await();

        assertThatThrownBy(() -> client.take(HEALTHY, FULL).await().indefinitely())
                .hasMessageContainingAll("db-1", "port " + client.port(), "spec.target: primary");
        assertThatThrownBy(() -> client.take(cluster(ARCHIVES, "currentPrimary: db-1"), FULL)
                        .await()
                        .indefinitely())
                .hasMessageContaining("gives no address");
    }

    @Test
    void aPrimaryThatStopsFailsTheBackup() throws Exception {
        serve("server", this::neverEnd);
        Future<BackupWire.Taken> backup = threads.submit(this::ask);
        began.await();

        server.close().await();

        assertThatThrownBy(backup::get).hasMessageContaining("After a failover or a restart, take the backup again");
    }

    @Test
    void aPrimaryThatFallsSilentFailsTheBackupAndOneThatGivesSignsOfLifeDoesNot() throws Exception {
        Duration silence = Duration.ofSeconds(5);
        CountDownLatch finish = new CountDownLatch(1);
        serve("server", call -> {
            began.countDown();
            finish.await();
            return TAKEN;
        });
        RelayClient first = client("replica", silence);
        Future<BackupWire.Taken> earlierBackup =
                threads.submit(() -> first.take(HEALTHY, FULL).await().indefinitely());
        began.await();

        signOfLife = Duration.ofHours(1);
        serve("server", this::neverEnd);
        assertThatThrownBy(() ->
                        client("replica", silence).take(HEALTHY, FULL).await().indefinitely())
                .hasMessageContaining("got no answer");

        finish.countDown();
        assertThat(earlierBackup.get()).isEqualTo(TAKEN);
    }

    @Test
    void aStandbyThatGivesUpStopsTheBackupOnThePrimary() throws Exception {
        serve("server", this::neverEnd);
        Cancellable backup = client("replica", Duration.ofMinutes(1))
                .take(HEALTHY, FULL)
                .subscribe()
                .with(taken -> {});
        began.await();

        backup.cancel();

        assertThat(stopped.await(1, TimeUnit.MINUTES)).isTrue();
    }

    @Test
    void aFailoverMeanwhileFailsABackupThatTheFormerPrimaryFinished() throws Exception {
        serve("server", call -> {
            Files.createFile(standby.wal().resolve("00000002.history"));
            return TAKEN;
        });

        assertThatThrownBy(this::ask).hasMessageContaining("The Cluster failed over during backup F");
    }

    @Test
    void onlyAStandbyOfAnotherPodAsks() throws Exception {
        RelayClient client = new RelayClient(vertx, standby, certificates("server", "replica"));

        assertThat(client.isNeeded(HEALTHY)).isTrue();
        assertThat(client.isNeeded(cluster(ARCHIVES, "currentPrimary: db-2"))).isFalse();
        assertThat(client.isNeeded(
                        cluster(ARCHIVES + ", replica: {enabled: true, source: far}", "currentPrimary: db-1")))
                .isFalse();
        Files.delete(standby.dataDirectory().resolve("standby.signal"));
        assertThat(client.isNeeded(HEALTHY))
                .as("promoted since the status was written")
                .isFalse();
    }

    @Test
    void thePrimarysAddressMayBeOfIpv6() throws Exception {
        serve("server", this::succeed);
        PostgresCluster onIpv6 =
                cluster(ARCHIVES, "currentPrimary: db-1, instancesReportedState: {db-1: {ip: '::ffff:7f00:1'}}");

        assertThat(client("replica", Duration.ofMinutes(1))
                        .take(onIpv6, FULL)
                        .await()
                        .indefinitely())
                .isEqualTo(TAKEN);
    }
}
