package dev.rekindle.testbed.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.kube.model.Names;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.TestbedException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds, installs and caches what a native cluster is made of, and the clients that tests run. */
final class Toolbox {
    static final String KUBERNETES = "kubernetes-1.34.3";
    private static final String KUBECTL = "kubernetes-client=1.34.3";
    private static final String GRPCURL = "grpcurl=1.9.3";
    private static final String HELM = "kubernetes-helm=4.2.0";
    /** The package of each program that tests run on this machine, whichever provider the cluster has. */
    private static final Map<String, String> CLIENTS =
            Map.of("kubectl", KUBECTL, "grpcurl", GRPCURL, "helm", HELM, "shellcheck", "shellcheck=0.11.0");

    static final List<String> CONDA_PACKAGES = List.of(
            "kubernetes-server=1.34.3",
            "kubernetes-node=1.34.3",
            KUBECTL,
            "coredns=1.8.4",
            GRPCURL,
            HELM,
            "minio-server=2025.01.20.14.49.07",
            "rclone=1.73.3");
    private static final Map<String, String> SERVICES =
            Map.of("etcd-server", "etcd", "containerd", "containerd", "prometheus", "prometheus");
    private static final List<String> FOR_API = List.of("etcd-server", "iproute2", "openssl", "socat");
    private static final List<String> FOR_NODE = List.of(
            "busybox-static",
            "conntrack",
            "containerd",
            "containernetworking-plugins",
            "crun",
            "debian-archive-keyring",
            "iptables",
            "mmdebstrap");

    private static final Object CONDA_LOCK = new Object();

    private final Path cache = Optional.ofNullable(System.getenv("XDG_CACHE_HOME"))
            .filter(path -> !path.isEmpty())
            .map(Path::of)
            .orElse(Path.of(System.getProperty("user.home"), ".cache"))
            .resolve("rekindle")
            .toAbsolutePath();

    Path cache() {
        return cache;
    }

    void provide(TestCluster.Form form) throws IOException {
        List<String> packages = Stream.concat(
                        FOR_API.stream(), form == TestCluster.Form.NODE ? FOR_NODE.stream() : Stream.of())
                .toList();
        if (!canInstall()) {
            throw new TestbedException(
                    """
                    No Docker engine answers, and without one a cluster needs root on Debian or Ubuntu. Either:
                      - start Docker, or another engine that Testcontainers can use; or
                      - run this as root on Debian 12 with micromamba or conda on the PATH. It then installs
                        from apt: %s
                        from conda-forge, into %s: %s""".formatted(String.join(" ", packages), cache, String.join(" ", CONDA_PACKAGES)));
        }
        Files.createDirectories(cache.resolve("images"));
        installDebian(packages);
        install(cache.resolve(KUBERNETES), CONDA_PACKAGES);
    }

    static boolean canInstall() {
        return Programs.find("apt-get").isPresent()
                && Programs.run(Map.of(), List.of("id", "-u")).strip().equals("0");
    }

    static synchronized void installDebian(List<String> packages) {
        Set<String> installed = Programs.run(
                        Map.of(), List.of("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"))
                .lines()
                .collect(toSet());
        // Docker's containerd and the dynamic busybox work too, and installing the testbed's packages would remove
        // them.
        List<String> missing = packages.stream()
                .filter(name -> Stream.of(name, name + ".io", name.replace("-static", ""))
                        .noneMatch(form -> installed.contains("installed " + form)))
                .toList();
        if (!missing.isEmpty()) {
            System.err.println("Installing with apt-get: " + String.join(" ", missing));
            Programs.run(Map.of(), List.of("apt-get", "update"));
            Programs.run(
                    Map.of("DEBIAN_FRONTEND", "noninteractive"),
                    Stream.concat(
                                    Stream.of("apt-get", "install", "--yes", "--no-install-recommends", "--no-remove"),
                                    missing.stream())
                            .toList());
            // Under systemd, Debian starts what it installs. Only the programs are wanted.
            missing.stream()
                    .filter(name -> SERVICES.containsKey(name) && Files.isDirectory(Path.of("/run/systemd/system")))
                    .forEach(name -> Programs.run(
                            Map.of(), List.of("systemctl", "disable", "--now", requireNonNull(SERVICES.get(name)))));
        }
    }

    /** The folder of the native cluster's programs from conda-forge. */
    Path programs() {
        return install(cache.resolve(KUBERNETES), CONDA_PACKAGES);
    }

    /**
     * A client from conda-forge, or from the PATH on a machine without conda. Unless an installed native cluster has
     * the client, it is installed alone, because some of that cluster's packages exist only for Linux.
     */
    Path tool(String name) {
        String client = requireNonNull(CLIENTS.get(name), name);
        if (CONDA_PACKAGES.contains(client)
                && Files.exists(finishedMarker(cache.resolve(KUBERNETES), CONDA_PACKAGES))) {
            return programs().resolve(name);
        }
        if (conda().isPresent()) {
            return install(cache.resolve(name), List.of(client)).resolve(name);
        }
        return Programs.find(name)
                .orElseThrow(() -> new TestbedException(
                        "This test runs %1$s, but %1$s is not on the PATH. Install it, or install micromamba, with which the testbed takes %2$s from conda-forge."
                                .formatted(name, client)));
    }

    static Optional<Path> conda() {
        return Stream.of("micromamba", "mamba", "conda")
                .flatMap(name -> Programs.find(name).stream())
                .findFirst();
    }

    private static Path finishedMarker(Path prefix, List<String> packages) {
        return prefix.resolve("installed-" + Names.digest(packages.toString()));
    }

    /** Installs the packages from conda-forge unless they are there already, and gives the folder of their programs. */
    private static Path install(Path prefix, List<String> packages) {
        Path finished = finishedMarker(prefix, packages);
        synchronized (CONDA_LOCK) {
            if (!Files.exists(finished)) {
                createEnvironment(prefix, packages);
                mark(finished);
            }
        }
        return prefix.resolve("bin");
    }

    private static void createEnvironment(Path prefix, List<String> packages) {
        Path installer = conda().orElseThrow(() -> new TestbedException(
                "Kubernetes comes from conda-forge (%s), but neither micromamba nor conda is on the PATH. Install one of them, or start a Docker engine."
                        .formatted(String.join(" ", packages))));
        System.err.println("Installing from conda-forge into " + prefix + ": " + String.join(" ", packages));
        // The leftovers of an interrupted installation would stop this installation.
        Programs.run(Map.of(), List.of("rm", "-rf", prefix.toString()));
        List<String> create =
                new ArrayList<>(List.of(installer.toString(), "create", "--yes", "--prefix", prefix.toString()));
        create.addAll(List.of("--override-channels", "--channel", "conda-forge"));
        create.addAll(packages);
        Programs.run(Map.of(), create);
    }

    private static void mark(Path finished) {
        try {
            Files.createFile(finished);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Writes a script of the testbed to a file. The file is named after its contents, so that a running copy is never
     * overwritten.
     */
    Path script(String name) throws IOException {
        String text = Resources.text(Toolbox.class, name);
        Path file = cache.resolve(Names.digest(text) + "-" + name);
        return Files.exists(file)
                ? file
                : Files.move(
                        Files.writeString(Files.createTempFile(cache, name, null), text),
                        file,
                        StandardCopyOption.ATOMIC_MOVE);
    }
}
