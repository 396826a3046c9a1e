package dev.rekindle.testbed.bench;

import static java.util.Objects.requireNonNull;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.testbed.ObjectStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Base64;

/** Puts a {@link LatencyProxy} in front of a store. */
final class DistantStore {
    static final int ROUND_TRIP_MILLIS = 20;

    private DistantStore() {}

    /** Starts the proxy on the Java of one of Rekindle's images, and gives its address. */
    static String start(ObjectStore store, String image) {
        String path = LatencyProxy.class.getName().replace('.', '/') + ".class";
        store.space().apply("""
                {apiVersion: v1, kind: ConfigMap, metadata: {name: proxy}, binaryData: {class: '%s'}}
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: proxy}, spec: {volumes: [{name: code, configMap: {name: proxy, items: [{key: class, path: %s}]}}],
                  containers: [{name: proxy, image: '%s', imagePullPolicy: IfNotPresent, volumeMounts: [{name: code, mountPath: /code}],
                    command: [/opt/rekindle/java/bin/java, '-XX:TieredStopAtLevel=1', -cp, /code, %s, '9000', %s, '443', '%d'],
                    readinessProbe: {tcpSocket: {port: 9000}, periodSeconds: 2}}]}}""".formatted(
                        Base64.getEncoder().encodeToString(classFile()),
                        path,
                        image,
                        LatencyProxy.class.getName(),
                        store.host(),
                        ROUND_TRIP_MILLIS));
        return store.space()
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
