package dev.rekindle.cnpg.plan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;

import dev.rekindle.api.Json;
import dev.rekindle.cnpg.plan.internal.ExtraArguments;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.StringWriter;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The output of {@code pgbackrest info} for one stanza. That command succeeds even when no repository answers, so
 * check {@link #outages} before concluding that something is absent.
 */
public record Catalog(JsonNode stanza) {
    private static final Set<Integer> STANZA_ABSENT = Set.of(1, 3);
    private static final int UNREADABLE = 99;
    /**
     * The reader is lenient because, with a wrong encryption key, pgBackRest quotes what it decrypted without escaping
     * it.
     */
    private static final ObjectReader READER = Json.MAPPER.reader().with(JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS);

    /**
     * One finished backup.
     *
     * @param label pgBackRest's name for the backup
     * @param name the plugin's name for the backup, or empty if something else took it
     * @param version PostgreSQL's major version
     * @param archiveId the directory of the repository that holds this database's WAL
     */
    public record Entry(
            String label,
            String name,
            int repository,
            String version,
            String archiveId,
            Instant started,
            Instant stopped,
            String firstWal,
            String lastWal,
            String firstLsn,
            String lastLsn,
            List<Tablespace> tablespaces) {}

    public record Tablespace(String name, String path) {}

    public static Catalog parse(String json) {
        return new Catalog(READER.readTree(json).path(0));
    }

    /**
     * Copies the output of {@code pgbackrest info} without each backup's list of the backups that it depends on. Those
     * lists grow with the square of a chain's length.
     */
    public static String slim(InputStream output) {
        StringWriter kept = new StringWriter();
        try (JsonParser parser = READER.createParser(new InputStreamReader(output, UTF_8));
                JsonGenerator copy = Json.MAPPER.createGenerator(kept)) {
            while (parser.nextToken() != null) {
                if (parser.hasToken(JsonToken.PROPERTY_NAME)
                        && parser.currentName().equals("reference")) {
                    parser.nextToken();
                    parser.skipChildren();
                } else {
                    copy.copyCurrentEvent(parser);
                }
            }
        }
        return kept.toString();
    }

    /**
     * Finds an archived segment that a replay towards this target timeline would reach after the given segment. If
     * there is one, the given segment cannot be the end of the archive.
     */
    public Optional<String> laterThan(String segment, String timeline) {
        boolean followsTimelines = timeline.isEmpty() || timeline.equals("latest");
        boolean oneDatabase = holdsOneDatabase();
        return walBounds().stream()
                .filter(stored -> oneDatabase
                        && Segments.isSegment(stored)
                        && stored.substring(8).compareTo(segment.substring(8)) > 0)
                .filter(stored -> stored.startsWith(segment.substring(0, 8))
                        || (followsTimelines && stored.compareTo(segment) > 0))
                .reduce((earlier, later) -> later);
    }

    /**
     * Whether all the WAL is of one database. After a major upgrade there are two, whose segment names cannot be
     * compared.
     */
    public boolean holdsOneDatabase() {
        return stanza.path("archive")
                        .valueStream()
                        .map(this::systemIdOf)
                        .distinct()
                        .count()
                == 1;
    }

    /** The same catalog, with only the WAL of the database that has this system identifier. */
    public Catalog withWalOf(String systemId) {
        List<JsonNode> kept = stanza.path("archive")
                .valueStream()
                .filter(archive -> systemIdOf(archive).equals(systemId))
                .toList();
        ObjectNode copy = Json.MAPPER.createObjectNode();
        stanza.forEachEntry(copy::set);
        copy.putArray("archive").addAll(kept);
        return new Catalog(copy);
    }

    /** The system identifier of the database from which each repository accepts WAL now. */
    public Set<String> currentSystemIds() {
        Map<Integer, String> newestByRepository = new HashMap<>();
        stanza.path("db")
                .valueStream()
                .sorted(comparingInt(database -> database.path("id").asInt(0)))
                .forEach(database -> newestByRepository.put(
                        database.path("repo-key").asInt(1),
                        database.path("system-id").asString("")));
        return Set.copyOf(newestByRepository.values());
    }

    /** Whether a newer database has replaced the one with this archive ID in the repository, as in a major upgrade. */
    public boolean wasSucceeded(int repository, String archiveId) {
        return stanza.path("db")
                .valueStream()
                .filter(database -> database.path("repo-key").asInt(1) == repository)
                .max(comparingInt(database -> database.path("id").asInt(0)))
                .map(newest -> newest.path("version").asString("") + "-"
                        + newest.path("id").asString(""))
                .filter(current -> !current.equals(archiveId))
                .isPresent();
    }

    private String systemIdOf(JsonNode item) {
        return databaseOf(item).path("system-id").asString("");
    }

    /** Finds the database that a backup or a WAL archive belongs to. Each repository numbers its databases itself. */
    private JsonNode databaseOf(JsonNode item) {
        return stanza.path("db")
                .valueStream()
                .filter(database -> database.path("id").equals(item.at("/database/id"))
                        && database.path("repo-key").equals(item.at("/database/repo-key")))
                .findFirst()
                .orElse(MissingNode.getInstance());
    }

    public static List<String> stanzaNames(String json) {
        return READER.readTree(json)
                .valueStream()
                .map(stanza -> stanza.path("name").asString(""))
                .toList();
    }

    /** The error of each repository that could not be read. */
    public List<String> outages() {
        return stanza.path("repo")
                .valueStream()
                .filter(repository -> code(repository) == UNREADABLE)
                .map(repository -> "repository %s: %s"
                        .formatted(
                                repository.path("key").asString(""),
                                repository.at("/status/message").asString("")))
                .toList();
    }

    /** The number of each repository that could not be read. */
    public List<Integer> unreadableRepositories() {
        return repositoriesWith(code -> code == UNREADABLE);
    }

    /** The number of each repository in which the stanza was found and opened. */
    public List<Integer> openedRepositories() {
        return repositoriesWith(code -> code != UNREADABLE && !STANZA_ABSENT.contains(code));
    }

    private List<Integer> repositoriesWith(IntPredicate status) {
        return stanza.path("repo")
                .valueStream()
                .filter(repository -> status.test(code(repository)))
                .map(repository -> repository.path("key").asInt(0))
                .toList();
    }

    /** Whether a repository that answered lacks the stanza. */
    public boolean incomplete() {
        return stanza.path("repo").valueStream().anyMatch(repository -> STANZA_ABSENT.contains(code(repository)));
    }

    private static int code(JsonNode repository) {
        return repository.at("/status/code").asInt(UNREADABLE);
    }

    /** The names of the first and last WAL files of each database that used the stanza, in order. */
    public List<String> walBounds() {
        return stanza.path("archive")
                .valueStream()
                .flatMap(archive -> Stream.of(
                        archive.path("min").asString(""), archive.path("max").asString("")))
                .filter(name -> !name.isEmpty())
                .sorted()
                .toList();
    }

    /** The finished backups, oldest first. */
    public List<Entry> backups() {
        return finished(stanza.path("backup").valueStream());
    }

    /** The finished backups of the database that has this system identifier, oldest first. */
    public List<Entry> backupsOf(String systemId) {
        return finished(stanza.path("backup")
                .valueStream()
                .filter(backup -> systemIdOf(backup).equals(systemId)));
    }

    /** The size of the files that the backup added to its repository. */
    public Optional<Long> storedBytes(Entry entry) {
        return stanza.path("backup")
                .valueStream()
                .filter(backup -> backup.path("label").asString("").equals(entry.label()))
                .map(backup -> backup.at("/info/repository/delta"))
                .filter(JsonNode::isIntegralNumber)
                .map(JsonNode::asLong)
                .findFirst();
    }

    private List<Entry> finished(Stream<JsonNode> backups) {
        return backups.filter(backup -> backup.at("/timestamp/start").asLong(0) > 0
                        && backup.at("/timestamp/stop").asLong(0) > 0)
                .map(this::entryOf)
                .sorted(comparing(Entry::stopped))
                .toList();
    }

    /** The same catalog, with each tablespace at the path where a restore with these extra arguments puts it. */
    public Catalog remapped(List<String> restoreArguments) {
        JsonNode copy = stanza.deepCopy();
        for (JsonNode backup : copy.path("backup")) {
            for (JsonNode space : backup.path("tablespace")) {
                String path = ExtraArguments.tablespacePath(
                        restoreArguments,
                        space.path("name").asString(""),
                        space.path("oid").asString(""),
                        space.path("destination").asString(""));
                ((ObjectNode) space).put("destination", path);
            }
        }
        return new Catalog(copy);
    }

    private Entry entryOf(JsonNode backup) {
        JsonNode id = backup.at("/database/id");
        JsonNode repository = backup.at("/database/repo-key");
        String version = databaseOf(backup).path("version").asString("");
        return new Entry(
                backup.path("label").asString(""),
                backup.path("annotation").path(Commands.NAME_ANNOTATION).asString(""),
                repository.asInt(1),
                version,
                version + "-" + id.asString(""),
                Instant.ofEpochSecond(backup.at("/timestamp/start").asLong()),
                Instant.ofEpochSecond(backup.at("/timestamp/stop").asLong()),
                backup.at("/archive/start").asString(""),
                backup.at("/archive/stop").asString(""),
                backup.at("/lsn/start").asString(""),
                backup.at("/lsn/stop").asString(""),
                backup.path("tablespace")
                        .valueStream()
                        .map(space -> new Tablespace(
                                space.path("name").asString(""),
                                space.path("destination").asString("")))
                        .toList());
    }
}
