package dev.rekindle.cnpg.sidecar;

import dev.rekindle.cnpg.plan.Catalog;
import dev.rekindle.cnpg.plan.Segments;
import dev.rekindle.cnpg.plan.internal.TimelineHistory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Looks at a stanza's WAL files for what {@code pgbackrest info} does not tell: how its timelines branch, and where
 * each ends. Only the repositories that the catalog has heard from are asked.
 */
final class ArchivedWal {
    /** The directory in which one repository holds the WAL of one database. */
    private record Directory(int repository, String archiveId) {}

    private final PgBackRest stanza;
    private final Catalog catalog;
    private final List<Directory> directories;
    private final Map<Directory, List<String>> listings = new HashMap<>();
    private final Map<String, TimelineHistory> histories = new HashMap<>();

    ArchivedWal(PgBackRest stanza, Catalog catalog) {
        this.stanza = stanza;
        this.catalog = catalog;
        this.directories = catalog.stanza()
                .path("archive")
                .valueStream()
                .map(archive -> new Directory(
                        archive.at("/database/repo-key").asInt(1),
                        archive.path("id").asString("")))
                .toList();
    }

    /** Whether a replay from the backup can reach the timeline that PostgreSQL will follow for this targetTLI. */
    boolean leadsToTarget(Catalog.Entry backup, String targetTli) throws IOException, InterruptedException {
        if (targetTli.equals("current") || !Segments.isSegment(backup.firstWal())) {
            return true;
        }
        long own = TimelineHistory.timelineOf(backup.firstWal());
        NavigableMap<Long, Directory> historyFiles = historyFilesOf(backup.archiveId());
        long latest = historyFiles.isEmpty() ? own : Math.max(own, historyFiles.lastKey());
        Optional<Long> numbered = TimelineHistory.numbered(targetTli);
        // PostgreSQL looks for the latest timeline one number at a time. At a gap it would stop, and follow an older
        // timeline.
        if (numbered.isEmpty() && historyFiles.tailMap(own, false).size() < latest - own) {
            return false;
        }
        long target = numbered.orElse(latest);
        Directory holder = historyFiles.get(target);
        return own == target || (holder != null && readHistory(holder, target).isReachableFrom(backup));
    }

    /** The timelines that have a history file, of the databases that the stanza's repositories accept WAL from now. */
    Set<Long> promotedTimelines() throws IOException, InterruptedException {
        Set<Long> timelines = new HashSet<>();
        for (Directory directory : directories) {
            if (!catalog.wasSucceeded(directory.repository(), directory.archiveId())) {
                timelines.addAll(historyFilesOf(directory.archiveId()).keySet());
            }
        }
        return timelines;
    }

    /** The history of the newest timeline, which is at least the given one. The catalog must hold the WAL of only one database. */
    TimelineHistory latestHistory(long atLeast) throws IOException, InterruptedException {
        NavigableMap<Long, Directory> historyFiles = new TreeMap<>();
        for (Directory directory : directories) {
            historyFiles.putAll(historyFilesOf(directory.archiveId()));
        }
        Map.Entry<Long, Directory> latest = historyFiles.tailMap(atLeast, true).lastEntry();
        return latest == null ? TimelineHistory.parse(atLeast, "") : readHistory(latest.getValue(), latest.getKey());
    }

    /** The whole segments whose names begin with these sixteen digits, in any repository. */
    Set<String> segmentsIn(String folder) throws IOException, InterruptedException {
        Set<String> segments = new HashSet<>();
        for (Directory directory : directories) {
            segmentsIn(directory, folder).forEach(segments::add);
        }
        return segments;
    }

    /** A stored file's name is the segment's name, a dash and a checksum. */
    private Stream<String> segmentsIn(Directory directory, String folder) throws IOException, InterruptedException {
        return list(directory, folder).stream()
                .map(name -> name.split("-", 2)[0])
                .filter(Segments::isSegment);
    }

    /** For each timeline of that database that has a history file, a directory that holds the file. */
    private NavigableMap<Long, Directory> historyFilesOf(String archiveId) throws IOException, InterruptedException {
        NavigableMap<Long, Directory> found = new TreeMap<>();
        for (Directory directory : directories) {
            if (directory.archiveId().equals(archiveId)) {
                list(directory).stream()
                        .filter(name -> name.matches("[0-9A-F]{8}\\.history"))
                        .forEach(name -> found.putIfAbsent(TimelineHistory.timelineOf(name), directory));
            }
        }
        return found;
    }

    private TimelineHistory readHistory(Directory directory, long timeline) throws IOException, InterruptedException {
        String name = "%08X.history".formatted(timeline);
        String key = directory.archiveId() + "/" + name;
        TimelineHistory history = histories.get(key);
        if (history == null) {
            history = TimelineHistory.parse(
                    timeline,
                    stanza.run(
                                    "repo-get",
                                    stanza.commands().readWal(directory.repository(), directory.archiveId(), name))
                            .orThrow());
            histories.put(key, history);
        }
        return history;
    }

    /** Finds the newest whole segment of a timeline. The catalog must hold the WAL of only one database. */
    Optional<String> newestSegmentOn(long timeline) throws IOException, InterruptedException {
        List<String> newest = new ArrayList<>();
        for (Directory directory : directories) {
            newestSegmentIn(directory, timeline).ifPresent(newest::add);
        }
        return newest.stream().max(String::compareTo);
    }

    /**
     * Segments lie in folders that are named by their first sixteen digits. The newest folder may hold only a partial
     * segment.
     */
    private Optional<String> newestSegmentIn(Directory directory, long timeline)
            throws IOException, InterruptedException {
        List<String> folders = list(directory).stream()
                .filter(name -> name.matches("%08X[0-9A-F]{8}".formatted(timeline)))
                .sorted(Comparator.reverseOrder())
                .toList();
        for (String folder : folders) {
            Optional<String> segment = segmentsIn(directory, folder).max(String::compareTo);
            if (segment.isPresent()) {
                return segment;
            }
        }
        return Optional.empty();
    }

    private List<String> list(Directory directory) throws IOException, InterruptedException {
        List<String> names = listings.get(directory);
        if (names == null) {
            names = list(directory, "");
            listings.put(directory, names);
        }
        return names;
    }

    private List<String> list(Directory directory, String folder) throws IOException, InterruptedException {
        return stanza.run("repo-ls", stanza.commands().listWal(directory.repository(), directory.archiveId(), folder))
                .orThrow()
                .lines()
                .toList();
    }
}
