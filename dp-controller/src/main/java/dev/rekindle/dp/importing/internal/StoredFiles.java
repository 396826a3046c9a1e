package dev.rekindle.dp.importing.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.restore.internal.RestoreTime;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files below one namespace's folder in a repository. Every path starts at the repository's root, with a slash. */
public final class StoredFiles {

    private static final Pattern LINE = Pattern.compile("(\\S+)\t(\\d{1,18})\t/?(.+)");
    private static final Pattern RECORD = Pattern.compile("(?<folder>.+)(/kubeblocks-|_)backup\\.json(\\.enc)?");
    private static final String OWNER_SUFFIX = "_owner";

    public record File(String path, long bytes, Instant written) {

        /** The folder that this file describes, if the file is the stored copy of a Backup object. */
        public Optional<String> recordedFolder() {
            return Optional.of(RECORD.matcher(path)).filter(Matcher::matches).map(record -> record.group("folder"));
        }

        /** The folder that this file gives an owner, if it is an owner file. */
        Optional<String> ownedFolder() {
            return Optional.of(path)
                    .filter(any -> path.endsWith(OWNER_SUFFIX))
                    .map(any -> path.substring(0, path.length() - OWNER_SUFFIX.length()));
        }

        public boolean encrypted() {
            return path.endsWith(".enc");
        }
    }

    private final String root;
    private final NavigableMap<String, File> files = new TreeMap<>();

    /** Reads the output of list-files.sh. A line that is not about a file, such as the rest of a name with a line break, is left out. */
    public StoredFiles(String root, String listing) {
        this.root = root;
        listing.lines()
                .map(LINE::matcher)
                .filter(Matcher::matches)
                .forEach(line -> RestoreTime.momentIn(line.group(1))
                        .map(written -> new File(root + "/" + line.group(3), Long.parseLong(line.group(2)), written))
                        .ifPresent(file -> files.put(file.path(), file)));
    }

    /** The folder in which a namespace's Backups are stored. */
    public static String rootOf(BackupRepo repo, String namespace) {
        return join(requireNonNullElse(repo.getSpec().pathPrefix(), ""), namespace);
    }

    /** Joins the parts of a path, with one slash before each. */
    public static String join(String... parts) {
        return ("/" + String.join("/", parts)).replaceAll("/+", "/").replaceFirst("(?<=.)/$", "");
    }

    static String parentOf(String path) {
        return path.substring(0, Math.max(0, path.lastIndexOf('/')));
    }

    static String nameOf(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    /** The folder itself, and the folders above it. */
    static Stream<String> upFrom(String folder) {
        return Stream.iterate(folder, above -> !above.isEmpty(), StoredFiles::parentOf);
    }

    public String root() {
        return root;
    }

    Collection<File> all() {
        return files.values();
    }

    /** The files in the folder and below it, less the stored copies of Backup objects. */
    List<File> dataIn(String folder) {
        // The character 0 is the one after the slash.
        return files.subMap(folder + "/", folder + "0").values().stream()
                .filter(file -> file.recordedFolder().isEmpty())
                .toList();
    }

    long bytesIn(String folder) {
        return dataIn(folder).stream().mapToLong(File::bytes).sum();
    }

    Optional<File> ownerFileOf(String folder) {
        return Optional.ofNullable(files.get(folder + OWNER_SUFFIX));
    }
}
