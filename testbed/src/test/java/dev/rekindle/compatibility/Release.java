package dev.rekindle.compatibility;

import static java.util.stream.Collectors.joining;

import dev.rekindle.testbed.cluster.Checkout;
import dev.rekindle.testbed.cluster.Launcher;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The baseline of a release, in the folder of its commit. See compatibility/README.md. */
public record Release(String commit) {
    public static final Release FIRST = new Release("77490fa");

    public Path file(String name) {
        return Checkout.root().resolve("compatibility").resolve(commit).resolve(name);
    }

    List<Path> jars() {
        try (Stream<Path> jars = Files.list(file("lib"))) {
            return jars.sorted().toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Everything on the tests' class path that is not ours. */
    static List<String> libraries() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry ->
                        entry.endsWith(".jar") && !entry.contains("/dev/rekindle/") && !entry.contains("/target/"))
                .toList();
    }

    /** The release's own operator, as a process. */
    public Launcher operator() {
        return kubeconfig -> List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                Stream.concat(jars().stream().map(Path::toString), libraries().stream())
                        .collect(joining(File.pathSeparator)),
                "dev.rekindle.deploy.Main",
                "operator",
                "--kubeconfig=" + kubeconfig);
    }
}
