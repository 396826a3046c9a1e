package dev.rekindle.testbed.cluster;

import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.TestbedException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.ImageFromDockerfile;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.k3s.K3sContainer;
import org.testcontainers.utility.DockerImageName;

/** k3s in Docker, with official images. Testcontainers' reaper removes it if this process dies. */
final class K3sCluster implements TestCluster {
    private final K3sContainer k3s = new K3sContainer(DockerImageName.parse("rancher/k3s:v1.34.3-k3s1"));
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
        }
        k3s.start();
        try {
            kubeconfig = Files.writeString(Files.createTempFile("rekindle-", ".kubeconfig"), k3s.getKubeConfigYaml());
        } catch (IOException e) {
            k3s.stop();
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Path kubeconfig() {
        return kubeconfig;
    }

    @Override
    public String load(Image image) {
        if (image != Image.DATASAFED_STAND_IN) {
            return image.official();
        }
        String built = new ImageFromDockerfile(image.local())
                .withFileFromString("install", Resources.text(Image.class, "datasafed-stand-in.sh"))
                .withDockerfileFromBuilder(file -> file.from(image.official())
                        .copy("install", "/scripts/install-datasafed.sh")
                        .run("chmod +x /scripts/install-datasafed.sh"))
                .get();
        try (InputStream archive = k3s.getDockerClient().saveImageCmd(built).exec()) {
            k3s.copyFileToContainer(Transferable.of(archive.readAllBytes()), "/tmp/image.tar");
            String errors = k3s.execInContainer(
                            "sh",
                            "-c",
                            "ctr --namespace=k8s.io images import /tmp/image.tar >/dev/null 2>&1 || echo failed")
                    .getStdout();
            if (!errors.isEmpty()) {
                throw new TestbedException("k3s could not import image " + built + ".");
            }
            return built;
        } catch (IOException | InterruptedException e) {
            throw new TestbedException("Image " + built + " could not be copied into k3s: " + e.getMessage());
        }
    }

    /** k3s is one process, and restarting its container would move its port. So it is frozen and thawed instead. */
    @Override
    public void restartApiServer() {
        k3s.getDockerClient().pauseContainerCmd(k3s.getContainerId()).exec();
        k3s.getDockerClient().unpauseContainerCmd(k3s.getContainerId()).exec();
    }

    @Override
    public void close() {
        k3s.stop();
        kubeconfig.toFile().deleteOnExit();
    }
}
