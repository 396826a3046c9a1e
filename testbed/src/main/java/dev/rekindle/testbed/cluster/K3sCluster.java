package dev.rekindle.testbed.cluster;

import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.TestbedException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.RemoteDockerImage;
import org.testcontainers.images.builder.ImageFromDockerfile;
import org.testcontainers.k3s.K3sContainer;
import org.testcontainers.utility.DockerImageName;
import org.testcontainers.utility.MountableFile;

/** k3s in Docker, with official images. Testcontainers' reaper removes it if this process dies. */
final class K3sCluster implements TestCluster {
    private final K3sContainer k3s = new K3sContainer(DockerImageName.parse("rancher/k3s:v1.34.3-k3s1"));
    private final Map<Image, String> loaded = new EnumMap<>(Image.class);
    private final Path kubeconfig;

    K3sCluster(Form form) {
        if (form == Form.API) {
            k3s.withCommand(
                            "server",
                            "--tls-san=" + k3s.getHost(),
                            "--disable-agent",
                            "--disable-controller-manager",
                            "--disable-scheduler",
                            "--disable-cloud-controller",
                            "--disable=traefik,servicelb,metrics-server,local-storage,coredns")
                    .waitingFor(Wait.forLogMessage(".*k3s is up and running.*", 1));
            // The port is fixed, because a port that Docker chose would change at a restart.
            k3s.setPortBindings(List.of(Programs.freePort() + ":" + K3sContainer.KUBE_SECURE_PORT));
        }
        k3s.start();
        try {
            kubeconfig = Files.writeString(Files.createTempFile("rekindle-", ".kubeconfig"), k3s.getKubeConfigYaml());
        } catch (IOException e) {
            k3s.stop();
            throw new UncheckedIOException(e);
        }
        awaitApiServer();
    }

    @Override
    public Path kubeconfig() {
        return kubeconfig;
    }

    /** Loads the image through Docker, whose image store serves as the cache: each k3s starts without images. */
    @Override
    public synchronized String load(Image image) {
        if (image.shipped() && !loaded.containsKey(image)) {
            Programs.run(
                    Map.of(),
                    List.of(
                            "docker",
                            "build",
                            "--target=" + image.stage(),
                            "--tag=" + image.local(),
                            "--file=" + Checkout.root().resolve("deploy/Dockerfile"),
                            Checkout.root().resolve("deploy/target/rekindle").toString()));
            loaded.put(image, copyIn(image.local()));
        }
        return loaded.computeIfAbsent(image, wanted -> copyIn(buildOrPull(wanted)));
    }

    /** Puts the image into Docker's store, and returns its name there. */
    private static String buildOrPull(Image image) {
        return switch (image) {
            case DATASAFED_STAND_IN -> buildDatasafed();
            case MINIO -> buildMinio();
            default -> new RemoteDockerImage(DockerImageName.parse(image.official())).get();
        };
    }

    private static String buildDatasafed() {
        return new ImageFromDockerfile(Image.DATASAFED_STAND_IN.local())
                .withFileFromString("install", Resources.text(Image.class, "datasafed-stand-in.sh"))
                .withDockerfileFromBuilder(file -> file.from(Image.DATASAFED_STAND_IN.official())
                        .copy("install", "/scripts/install-datasafed.sh")
                        .run("chmod +x /scripts/install-datasafed.sh"))
                .get();
    }

    /** The tests run grep and find beside MinIO, and its official image has neither. */
    private static String buildMinio() {
        return new ImageFromDockerfile(Image.MINIO.local())
                .withFileFromString(
                        "Dockerfile",
                        "FROM %s AS official\nFROM %s\nCOPY --from=official /usr/bin/minio /bin/minio\n"
                                .formatted(Image.MINIO.official(), Image.SHELL.official()))
                .get();
    }

    private String copyIn(String image) {
        try (InputStream saved = k3s.getDockerClient().saveImageCmd(image).exec()) {
            Path archive = Files.createTempFile("rekindle-", ".tar");
            Files.copy(saved, archive, StandardCopyOption.REPLACE_EXISTING);
            k3s.copyFileToContainer(MountableFile.forHostPath(archive), "/tmp/image.tar");
            Files.delete(archive);
            if (k3s.execInContainer("ctr", "--namespace=k8s.io", "images", "import", "/tmp/image.tar")
                            .getExitCode()
                    != 0) {
                System.err.println("k3s could not import " + image + " from Docker, and will try to pull it.");
            }
            return image;
        } catch (IOException | InterruptedException e) {
            throw new TestbedException("Image " + image + " could not be copied into k3s: " + e.getMessage());
        }
    }

    /** Restarts all of k3s, because k3s is one process. */
    @Override
    public void restartApiServer() {
        k3s.getDockerClient()
                .restartContainerCmd(k3s.getContainerId())
                .withTimeout(0)
                .exec();
        awaitApiServer();
    }

    private void awaitApiServer() {
        Awaitility.await()
                .atMost(Duration.ofMinutes(2))
                .ignoreExceptions()
                .until(() ->
                        k3s.execInContainer("kubectl", "get", "--raw=/readyz").getExitCode() == 0);
    }

    @Override
    public void close() {
        k3s.stop();
        kubeconfig.toFile().deleteOnExit();
    }
}
