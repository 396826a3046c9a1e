package dev.rekindle.testbed;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** A temporary folder, with a path short enough for a Unix socket. */
public record Scratch(Path path) implements AutoCloseable {

    public static Scratch create() {
        try {
            return new Scratch(Files.createTempDirectory(Path.of("/tmp"), "rekindle-"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Path write(String name, String text) {
        try {
            return Files.writeString(path.resolve(name), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        try {
            if (Files.exists(path)) {
                remove(path, deviceOf(path));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Follows no link, and stops with an error at a file system that is still mounted in the folder. */
    private static void remove(Path entry, Object device) throws IOException {
        if (Files.isDirectory(entry, NOFOLLOW_LINKS) && deviceOf(entry).equals(device)) {
            try (DirectoryStream<Path> children = Files.newDirectoryStream(entry)) {
                for (Path child : children) {
                    remove(child, device);
                }
            }
        }
        Files.deleteIfExists(entry);
    }

    private static Object deviceOf(Path folder) throws IOException {
        return Files.getAttribute(folder, "unix:dev");
    }
}
