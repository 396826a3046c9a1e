package dev.rekindle.testbed.bench;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.testbed.TestbedException;
import dev.rekindle.testbed.cnpg.Instance;
import java.util.stream.Stream;

/** Measures how fast the sidecar drains a backlog of WAL into a distant store. */
record BacklogBench(SidecarStage stage, String sidecarImage) {
    private static final int SEGMENTS = 200;
    private static final int PARALLEL = 4;

    /**
     * Runs the measurement.
     *
     * @param instance a Pod of the Cluster "large", with full segments in /controller/wal and one more in /controller
     */
    void run(Instance instance, String compression) {
        Archive archive = stage.archive(
                "distant",
                DistantStore.start(stage.store(), sidecarImage),
                "compression: %s, wal: {maxParallel: %d}".formatted(compression, PARALLEL));
        // pgBackRest does not compare a segment's name with its contents, so links to a few segments make the backlog.
        instance.shell("""
                mkdir -p /controller/backlog/archive_status; cd /controller/backlog; real=(/controller/wal/*)
                for n in $(seq %d); do
                  name=$(printf '0000000100000001%%08X' $n); ln -f ${real[n %% ${#real[@]}]} $name; touch archive_status/$name.ready
                done""".formatted(SEGMENTS));

        // One command for all of them could outlast the testbed's patience.
        long direct = Stream.of("[0-5]", "[6-9A-F]")
                .mapToLong(digit -> SidecarStage.timeDirectPushes(
                        instance, archive, "one-by-one", "/controller/backlog/0*" + digit + "?"))
                .sum();
        requireStoredAndRemove("one-by-one");

        instance.become(SidecarStage.archivingTo("large", "distant", "drained"));
        instance.shell("/controller/manager wal-archive /controller/0*");
        long through = SidecarStage.timed(
                instance,
                "cd /controller/backlog; for f in 0*; do /controller/manager wal-archive $PWD/$f; rm archive_status/$f.ready; done",
                "");
        requireStoredAndRemove("drained");
        System.out.printf(
                "A backlog of %d segments, %s, %d ms to the store: %d ms one by one, %d ms through the sidecar with maxParallel %d. That is %.2f times as fast%n",
                SEGMENTS,
                compression,
                DistantStore.ROUND_TRIP_MILLIS,
                direct,
                through,
                PARALLEL,
                (double) direct / through);
    }

    private void requireStoredAndRemove(String stanza) {
        String stored = stage.store()
                .shell("ls db/archive/%s/*/0000000100000001 | wc -l; rm -r db/archive/%1$s/*/0*".formatted(stanza));
        if (Integer.parseInt(stored) != SEGMENTS) {
            throw new TestbedException("Stanza %s holds %s of %d segments.".formatted(stanza, stored, SEGMENTS));
        }
    }
}
