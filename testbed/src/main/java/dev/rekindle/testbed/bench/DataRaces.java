package dev.rekindle.testbed.bench;

import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.ScriptLab;
import dev.rekindle.testbed.TestbedException;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Times the shipped scripts and pgBackRest in turns, on the database of a script lab. data-bench.sh has the steps. */
record DataRaces(ScriptLab lab, ObjectStore store, int rounds) {
    private static final String PRIMARY = " REKINDLE_ROLE=Primary";

    void compare(String link) {
        System.out.printf(
                "%n%s, %s%n%-46s %10s %10s %6s%n",
                link, lab.run("""
            echo "PostgreSQL $(sql source 'show server_version' | cut -d' ' -f1), $(pgbackrest version), $(sql source 'select pg_size_pretty(pg_database_size(current_database()))')"\
            """), "Median of " + rounds, "Rekindle", "pgBackRest", "Ratio");
        lab.run("start_archiver log source; await_covered log $(mark)");
        backUp();
        String rows = lab.run("source_rows");
        restore("Base to first write", "our_restore", "their_restore", rows);
        print("A plain download of the base, ms", median(() -> lab.number("timed download")));
        restore("Point in time to first write", "our_replay", "their_replay", archiveBacklog());
    }

    private void backUp() {
        List<Long> times =
                inTurns(List.of(() -> lab.number("timed our_backup"), () -> lab.number("timed their_backup")));
        print("Full backup, ms", times.get(0), times.get(1));
        print(
                "Stored base, KiB",
                lab.number("stored_bytes base") / 1024,
                lab.number("stored_bytes pgbackrest/backup") / 1024 / rounds);
    }

    /** Both archivers are stopped while 1 GiB of WAL is written. This gives the rows that there were halfway. */
    private String archiveBacklog() {
        lab.run("await_their_archive; stop_archiver log; rm archiving");
        long ourBefore = lab.number("stored_bytes log");
        long theirBefore = lab.number("stored_bytes pgbackrest/archive");
        String rows = lab.run("write_wal; mark >halfway; source_rows");
        lab.run("write_wal; sql source 'checkpoint; select pg_switch_wal()'; mark >written");
        print("The backlog, in segments of 16 MiB", lab.number("backlog_segments"));
        print(
                "Archiving a backlog of 1 GiB, once, ms",
                lab.number("timed our_archiving"),
                lab.number("stop_archiver log; timed their_archiving"));
        print(
                "Stored WAL, KiB",
                (lab.number("stored_bytes log") - ourBefore) / 1024,
                (lab.number("stored_bytes pgbackrest/archive") - theirBefore) / 1024);
        lab.run("stop source");
        return rows;
    }

    private void restore(String what, String ours, String theirs, String rows) {
        List<Long> times = inTurns(Stream.of(ours + PRIMARY, ours, theirs)
                .<LongSupplier>map(step -> () -> timeRestore(step, rows))
                .toList());
        print(what + ", as primary, ms", times.get(0), times.get(2));
        print(what + ", no role, ms", times.get(1), times.get(2));
    }

    private long timeRestore(String step, String rows) {
        long time = lab.number("timed " + step);
        String found = lab.run("drop_copy");
        if (!found.equals(rows)) {
            throw new TestbedException(
                    "%s gave %s rows instead of %s, so its time means nothing.".formatted(step, found, rows));
        }
        return time;
    }

    /** Backs up and restores the database, and then the database with nine copies of it. */
    void tenfold() {
        System.out.printf(
                "%n%-12s %10s %11s %18s %19s%n",
                "Data", "Backup ms", "Restore ms", "Backup peak MiB", "Restore peak MiB");
        String rows = lab.run("source_rows");
        printScale(rows);
        IntStream.range(1, 10)
                .forEach(copy -> lab.run(
                        "PGDATABASE=template1 sql source 'create database copy%d template postgres strategy file_copy'"
                                .formatted(copy)));
        printScale(rows);
    }

    private void printScale(String rows) {
        System.out.printf(
                "%-12s %10d %11d %18d %19d%n",
                lab.run("sql source 'select pg_size_pretty(sum(pg_database_size(oid))) from pg_database'"),
                median(() -> measureBackup("timed our_backup")),
                median(() -> timeRestore("our_restore" + PRIMARY, rows)),
                measureBackup("peak_memory physical-backup base source"),
                lab.number("peak_memory physical-restore base copy; rm -r copy"));
    }

    /** The store has room for only two of the large backups: the new one, and the one that it overwrites. */
    private long measureBackup(String step) {
        store.emptyTrash();
        return lab.number(step);
    }

    private long median(LongSupplier step) {
        return inTurns(List.of(step)).get(0);
    }

    /** Gives each step's median. The steps take turns, so that a drift of the machine's speed hits all alike. */
    private List<Long> inTurns(List<LongSupplier> steps) {
        List<long[]> runs = IntStream.range(0, rounds)
                .mapToObj(round ->
                        steps.stream().mapToLong(LongSupplier::getAsLong).toArray())
                .toList();
        return IntStream.range(0, steps.size())
                .mapToObj(step ->
                        runs.stream().map(run -> run[step]).sorted().toList().get(rounds / 2))
                .toList();
    }

    private static void print(String what, long figure) {
        System.out.printf("%-46s %10d%n", what, figure);
    }

    private static void print(String what, long ours, long theirs) {
        System.out.printf("%-46s %10d %10d %6.2f%n", what, ours, theirs, (double) ours / theirs);
    }
}
