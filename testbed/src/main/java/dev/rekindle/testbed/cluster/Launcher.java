package dev.rekindle.testbed.cluster;

import dev.rekindle.api.Json;
import dev.rekindle.deploy.Kubeconfigs;
import io.fabric8.kubernetes.client.Config;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** A way to run the {@code rekindle} command as a process of this machine. */
@FunctionalInterface
public interface Launcher {
    /** The checkout's package, on this machine's Java. */
    Launcher PACKAGE = kubeconfig -> List.of(
            Checkout.root()
                    .resolve("deploy/target/rekindle/rekindle/bin/rekindle")
                    .toString(),
            "operator",
            "--kubeconfig=" + kubeconfig);

    /** The command line of an operator for that cluster. */
    List<String> operator(Path kubeconfig);

    /**
     * The operator's image, unpacked into the folder, so that its own Java runs with its own options. It needs root.
     */
    static Launcher image(Path folder) {
        Path root = folder.resolve("root");
        try {
            Toolbox toolbox = new Toolbox();
            toolbox.provide(TestCluster.Form.NODE);
            untar(new ImageArchives(toolbox).of(Image.OPERATOR), folder);
            for (JsonNode layer :
                    Json.MAPPER.readTree(folder.resolve("manifest.json")).at("/0/Layers")) {
                untar(folder.resolve(layer.asString()), Files.createDirectories(root));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return kubeconfig -> asInAPod(root, Kubeconfigs.from(kubeconfig));
    }

    /** Runs the operator with a Pod's service account, and with the chart's leader election and memory limit. */
    private static List<String> asInAPod(Path root, Config cluster) {
        try {
            Path account = Files.createDirectories(root.resolve("run/secrets/kubernetes.io/serviceaccount"));
            Files.writeString(account.resolve("token"), cluster.getAutoOAuthToken());
            Files.write(account.resolve("ca.crt"), Base64.getDecoder().decode(cluster.getCaCertData()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        URI server = URI.create(cluster.getMasterUrl());
        return List.of(
                "unshare",
                "--mount-proc",
                "--root=" + root,
                "sh",
                "-c",
                "exec env -i \"REKINDLE_JAVA_OPTIONS=-XX:MaxRAM=512m $REKINDLE_JAVA_OPTIONS\" \"$@\"",
                "-",
                "PATH=/usr/bin",
                "KUBERNETES_SERVICE_HOST=" + server.getHost(),
                "KUBERNETES_SERVICE_PORT=" + server.getPort(),
                "/opt/rekindle/bin/rekindle",
                "operator",
                "--leader-elect");
    }

    private static void untar(Path archive, Path into) {
        Programs.run(Map.of(), List.of("tar", "--extract", "--file=" + archive, "--directory=" + into));
    }
}
