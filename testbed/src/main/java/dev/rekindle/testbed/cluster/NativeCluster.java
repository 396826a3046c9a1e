package dev.rekindle.testbed.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.testbed.TestbedException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;

/** Kubernetes' own binaries, run by sealed-cluster.sh for as long as this process holds its standard input open. */
public final class NativeCluster implements TestCluster {
    private final Toolbox toolbox;
    private final Path work;
    private final Process script;
    private final Set<Image> loaded = new CopyOnWriteArraySet<>(Set.of(Image.SHELL));

    private NativeCluster(Toolbox toolbox, Path work, Process script) {
        this.toolbox = toolbox;
        this.work = work;
        this.script = script;
    }

    /** Starts a cluster whose API server has these admission plugins beside the default ones. */
    public static NativeCluster start(Form form, String... admissionPlugins) {
        try {
            Toolbox toolbox = new Toolbox();
            toolbox.provide(form);
            String sandbox = form == Form.NODE
                    ? new ImageArchives(toolbox).of(Image.SHELL).getFileName().toString()
                    : "";
            // The folder is not under TMPDIR, whose path may be too long for a Unix socket.
            Path work = Files.createTempDirectory(Path.of("/tmp"), "rekindle-");
            // The script gets a process session of its own, so that Ctrl-C reaches only this process, and the cluster
            // is still there during the clean-up.
            ProcessBuilder builder = new ProcessBuilder(
                            "setsid",
                            "--wait",
                            "bash",
                            toolbox.script("sealed-cluster.sh").toString(),
                            form.name().toLowerCase(Locale.ROOT),
                            work.toString(),
                            toolbox.cache().toString(),
                            Integer.toString(Programs.freePort()))
                    .redirectErrorStream(true);
            builder.environment()
                    .putAll(Map.of(
                            "KUBERNETES",
                            Toolbox.KUBERNETES,
                            "SANDBOX_IMAGE",
                            sandbox,
                            "ADMISSION_PLUGINS",
                            String.join(",", admissionPlugins)));
            NativeCluster cluster = new NativeCluster(toolbox, work, builder.start());
            cluster.awaitAnswer();
            return cluster;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Path kubeconfig() {
        return work.resolve("kubeconfig");
    }

    @Override
    public String load(Image image) {
        try {
            // Each image has its own lock, so that no image waits for another image's build.
            synchronized (image) {
                if (!loaded.contains(image)) {
                    ask("import " + new ImageArchives(toolbox).of(image).getFileName());
                    loaded.add(image);
                }
            }
            return image.local();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Makes an image of that name available to Pods: the base, with these Dockerfile lines over the folder. */
    public synchronized String derive(String name, Image base, Path folder, String lines) {
        try {
            ask("import "
                    + new ImageArchives(toolbox)
                            .derived(name, base, folder, lines)
                            .getFileName());
            return name;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Makes an image of that name available to Pods: Debian 13 with these packages. It is built once, and cached. */
    public synchronized void loadDebian(String name, String... packages) {
        try {
            ask("import "
                    + new ImageArchives(toolbox)
                            .debianWith(name, List.of(packages))
                            .getFileName());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void restartApiServer() {
        restartApiServer(Duration.ZERO);
    }

    /** Restarts the API server after an outage of the given length. */
    public void restartApiServer(Duration outage) {
        try {
            ask("restart-api " + outage.toSeconds());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private synchronized void ask(String command) throws IOException {
        script.outputWriter(UTF_8).append(command).append('\n').flush();
        awaitAnswer();
    }

    private void awaitAnswer() throws IOException {
        StringBuilder said = new StringBuilder();
        BufferedReader answers = script.inputReader(UTF_8);
        for (String line = answers.readLine(); line != null; line = answers.readLine()) {
            if (line.equals("ok")) {
                return;
            }
            said.append(line).append('\n');
        }
        throw new TestbedException(
                "The cluster has stopped. It needs the right to create namespaces and mounts, which a container has only if it is privileged. It said:\n"
                        + said);
    }

    @Override
    public void close() {
        try {
            script.getOutputStream().close();
            script.onExit().join();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Makes an image of the real datasafed, which lies in the folder. As the real image does, it has a script that copies the tool. */
    public String loadDatasafed(String name, Path folder) {
        return derive(name, Image.SHELL, folder, """
            COPY datasafed /datasafed
            RUN mkdir /scripts && echo 'cp /datasafed "$1"' >/scripts/install-datasafed.sh && chmod +x /scripts/install-datasafed.sh""");
    }
}
