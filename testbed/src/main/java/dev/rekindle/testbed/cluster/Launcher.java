package dev.rekindle.testbed.cluster;

import dev.rekindle.api.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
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

    /** The operator's image, unpacked into the folder, so that its own Java runs with its own options. It needs root. */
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
        return kubeconfig -> {
            Programs.run(
                    Map.of(),
                    List.of(
                            "cp",
                            kubeconfig.toString(),
                            root.resolve("kubeconfig").toString()));
            return List.of(
                    "unshare",
                    "--mount-proc",
                    "--root=" + root,
                    "/opt/rekindle/bin/rekindle",
                    "operator",
                    "--kubeconfig=/kubeconfig");
        };
    }

    private static void untar(Path archive, Path into) {
        Programs.run(Map.of(), List.of("tar", "--extract", "--file=" + archive, "--directory=" + into));
    }
}
