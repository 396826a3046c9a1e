package dev.rekindle.cnpg.sidecar;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;

/** Work on whole folders. Links are never followed. */
final class Folders {
    private Folders() {}

    /** Sorted. None if the folder does not exist. */
    static List<Path> entries(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        } catch (NoSuchFileException absent) {
            return List.of();
        }
    }

    static void empty(Path folder) throws IOException {
        for (Path entry : entries(folder)) {
            if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                empty(entry);
            }
            Files.deleteIfExists(entry);
        }
    }

    /** Also from one volume to another. */
    static void moveContents(Path from, Path to) throws IOException {
        Files.createDirectories(to);
        for (Path entry : entries(from)) {
            Path target = to.resolve(entry.getFileName());
            if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                moveContents(entry, target);
                Files.delete(entry);
            } else {
                Files.move(entry, target, StandardCopyOption.REPLACE_EXISTING);
            }
        }
    }
}
