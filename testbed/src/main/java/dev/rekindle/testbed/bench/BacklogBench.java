package dev.rekindle.testbed.bench;

import static java.util.Objects.requireNonNull;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cnpg.Instance;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.stream.Stream;

/** Measures how fast the sidecar drains a backlog of WAL into a distant store. */
record BacklogBench(SidecarStage stage, String sidecarImage) {
    private static final int SEGMENTS = 200;
    private static final int ROUND_TRIP_MILLIS = 20;
    private static final int PARALLEL = 4;

    /**
     * Runs the measurement.
     *
     * @param instance a Pod of the Cluster "large", with full segments in /controller/wal and one more in /controller
     */
    void run(Instance instance, String compression) {
        Archive archive = stage.archive(
                "distant", startProxy(), "compression: %s, wal: {maxParallel: %d}".formatted(compression, PARALLEL));
        // pgBackRest does not compare a segment's name with its contents, so links to a few segments make the backlog.
        instance.shell("""
                mkdir -p /controller/backlog/archive_status; cd /controller/backlog; real=(/controller/wal/*)
                for n in $(seq %d); do
                  name=$(printf '0000000100000001%%08X' $n); ln -f ${real[n %% ${#real[@]}]} $name; touch archive_status/$name.ready
                done""".formatted(SEGMENTS));

        // One command for all of them could outlast the testbed's patience.
        long direct = Stream.of("[0-5]", "[6-9A-F]")
                .mapToLong(digit -> SidecarStage.timeDirectPushes(
                        instance, archive, "one-by-one", "/controller/backlog/0*" + digit + "?"))
                .sum();
        requireStoredAndRemove("one-by-one");

        instance.become(SidecarStage.archivingTo("large", "distant", "drained"));
        instance.shell("/controller/manager wal-archive /controller/0*");
        long through = SidecarStage.timed(
                instance,
                "cd /controller/backlog; for f in 0*; do /controller/manager wal-archive $PWD/$f; rm archive_status/$f.ready; done",
                "");
        requireStoredAndRemove("drained");
        System.out.printf(
                "A backlog of %d segments, %s, %d ms to the store: %d ms one by one, %d ms through the sidecar with maxParallel %d. That is %.2f times as fast%n",
                SEGMENTS, compression, ROUND_TRIP_MILLIS, direct, through, PARALLEL, (double) direct / through);
    }

    private void requireStoredAndRemove(String stanza) {
        String stored = stage.store()
                .shell("ls db/archive/%s/*/0000000100000001 | wc -l; rm -r db/archive/%1$s/*/0*".formatted(stanza));
        if (Integer.parseInt(stored) != SEGMENTS) {
            throw new TestbedException("Stanza %s holds %s of %d segments.".formatted(stanza, stored, SEGMENTS));
        }
    }

    /** Starts the proxy on the Java of the sidecar's image, and gives its address. */
    private String startProxy() {
        String path = LatencyProxy.class.getName().replace('.', '/') + ".class";
        stage.space().apply("""
                {apiVersion: v1, kind: ConfigMap, metadata: {name: proxy}, binaryData: {class: '%s'}}
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: proxy}, spec: {volumes: [{name: code, configMap: {name: proxy, items: [{key: class, path: %s}]}}],
                  containers: [{name: proxy, image: '%s', imagePullPolicy: IfNotPresent, volumeMounts: [{name: code, mountPath: /code}],
                    command: [/opt/rekindle/java/bin/java, '-XX:TieredStopAtLevel=1', -cp, /code, %s, '9000', %s, '443', '%d'],
                    readinessProbe: {tcpSocket: {port: 9000}, periodSeconds: 2}}]}}""".formatted(
                        Base64.getEncoder().encodeToString(classFile()),
                        path,
                        sidecarImage,
                        LatencyProxy.class.getName(),
                        stage.store().host(),
                        ROUND_TRIP_MILLIS));
        return stage.space()
                        .await(Kind.POD, "proxy", Pods::available)
                        .getStatus()
                        .getPodIP() + ":9000";
    }

    private static byte[] classFile() {
        try (InputStream file = requireNonNull(LatencyProxy.class.getResourceAsStream("LatencyProxy.class"))) {
            return file.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
