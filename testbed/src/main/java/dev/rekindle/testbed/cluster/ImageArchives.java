package dev.rekindle.testbed.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.rekindle.kube.model.Names;
import dev.rekindle.testbed.Scratch;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Builds images as files in the cache. An image is built again only when its inputs change. */
record ImageArchives(Toolbox toolbox) {

    Path of(Image image) throws IOException {
        if (!image.shipped()) {
            return fromRecipe(image.local());
        }
        // Builds take turns, because the images share their bases and each build prunes the store.
        synchronized (ImageArchives.class) {
            return shipped(image);
        }
    }

    private Path fromRecipe(String image) throws IOException {
        Path recipe = toolbox.script("build-image.sh");
        Path datasafed = toolbox.script("datasafed-stand-in.sh");
        Path archive = place(
                image,
                recipe.getFileName() + " " + (image.contains("datasafed") ? datasafed.getFileName() : "") + " "
                        + Toolbox.CONDA_PACKAGES);
        if (!Files.exists(archive)) {
            Programs.run(
                    Map.of("TOOLS", toolbox.programs().toString(), "DATASAFED", datasafed.toString()),
                    List.of("bash", recipe.toString(), image, archive.toString()));
        }
        return archive;
    }

    /**
     * Builds an image from the Dockerfile that users build. The bases are made from Debian's packages, so no registry
     * is needed.
     */
    private Path shipped(Image image) throws IOException {
        Path dockerfile = Checkout.root().resolve("deploy/Dockerfile");
        Path context = Checkout.root().resolve("deploy/target/rekindle");
        String contents = Programs.run(
                Map.of(),
                List.of(
                        "find",
                        dockerfile.toString(),
                        context.toString(),
                        "-type",
                        "f",
                        "-exec",
                        "sha256sum",
                        "{}",
                        "+"));
        Path archive = place(
                image.local(),
                contents.lines().map(line -> line.substring(0, 64)).sorted().collect(joining()));
        if (Files.exists(archive)) {
            return archive;
        }
        Toolbox.installDebian(List.of("buildah"));
        // The containers of a failed build would keep its images from being pruned.
        buildah(List.of("rm"), "--all");
        List<String> build = List.of(
                "build",
                "--layers",
                "--isolation=chroot",
                "--pull-never",
                "--file=" + dockerfile,
                "--build-arg=DEBIAN_STABLE=" + base("trixie"),
                "--build-arg=DEBIAN_TESTING=" + base("forky"));
        // The Java stage is tagged, so that pruning the previous build keeps it.
        buildah(build, "--target=java", "--tag=localhost/rekindle/java", context.toString());
        buildah(build, "--target=" + image.stage(), "--tag=" + image.local(), context.toString());
        return save(image.local(), archive);
    }

    /** Builds an image on a base. It is built each time, because nothing tells whether the folder has changed. */
    Path derived(String name, Image base, Path folder, String lines) throws IOException {
        Toolbox.installDebian(List.of("buildah"));
        buildah(List.of("pull"), "docker-archive:" + of(base));
        try (Scratch scratch = Scratch.create()) {
            Path dockerfile = scratch.write("Dockerfile", "FROM " + base.local() + "\n" + lines + "\n");
            buildah(
                    List.of("build", "--isolation=chroot", "--pull-never", "--file=" + dockerfile),
                    "--tag=" + name,
                    folder.toString());
        }
        return save(name, toolbox.cache().resolve("images").resolve("derived.tar"));
    }

    /** Builds an image of Debian 13 with these packages. */
    Path debianWith(String name, List<String> packages) throws IOException {
        // The policy script keeps the packages from starting their servers during the build.
        String lines = """
                RUN echo 'exit 101' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d && apt-get update \\
                 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends %s \\
                 && rm -rf /var/lib/apt/lists /var/cache/apt
                """.formatted(String.join(" ", packages));
        Path archive = place(name, name + lines);
        if (Files.exists(archive)) {
            return archive;
        }
        Toolbox.installDebian(List.of("buildah"));
        try (Scratch scratch = Scratch.create()) {
            Path dockerfile = scratch.write("Dockerfile", "FROM " + base("trixie") + "\n" + lines);
            buildah(
                    List.of("build", "--isolation=chroot", "--pull-never", "--file=" + dockerfile),
                    "--tag=" + name,
                    requireNonNull(dockerfile.getParent()).toString());
        }
        return save(name, archive);
    }

    private Path save(String image, Path archive) throws IOException {
        Path unfinished = Files.createTempFile(archive.getParent(), "new", null);
        buildah(List.of("push"), image, "docker-archive:" + unfinished + ":" + image);
        buildah(List.of("rmi"), "--prune");
        return Files.move(unfinished, archive, StandardCopyOption.ATOMIC_MOVE);
    }

    private String base(String suite) throws IOException {
        String image = "localhost/rekindle/debian:" + suite;
        buildah(List.of("pull"), "docker-archive:" + fromRecipe(image));
        return image;
    }

    private void buildah(List<String> command, String... more) {
        Path store = toolbox.cache().resolve("buildah");
        Programs.run(
                Map.of(),
                Stream.of(
                                List.of("buildah", "--root=" + store, "--runroot=" + store.resolve("run")),
                                command,
                                List.of(more))
                        .flatMap(List::stream)
                        .toList());
    }

    /** Returns the path for this image's archive, and deletes the archives that were built from earlier inputs. */
    private Path place(String image, String inputs) throws IOException {
        String prefix = image.substring(image.lastIndexOf('/') + 1).replace(':', '-') + "-";
        Path folder = Files.createDirectories(toolbox.cache().resolve("images"));
        Path archive = folder.resolve(prefix + Names.digest(inputs) + ".tar");
        if (!Files.exists(archive)) {
            System.err.println("Building image " + image + ", once, into " + folder);
            try (DirectoryStream<Path> earlier = Files.newDirectoryStream(folder, prefix + "*.tar")) {
                for (Path stale : earlier) {
                    Files.delete(stale);
                }
            }
        }
        return archive;
    }
}
