package dev.rekindle.system.backup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.compatibility.Release;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.testbed.ScriptLab;
import dev.rekindle.testbed.cluster.Image;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The shipped scripts by themselves, on real PostgreSQL. datasafed is a stand-in, unless a subclass gives the real one. */
class ScriptLabNodeIT {
    /** A script is killed at every so many of its steps. With 1, it is killed at each. */
    private static final int STRIDE = Integer.getInteger("rekindle.killStride", 6);

    private static final String FUNCTIONS = """
        export DATASAFED_LOCAL_BACKEND_PATH=$LAB/repo
        mkdir -p repo
        write() { sql $1 "insert into ledger values ('$2')"; }
        ledger() { sql $1 "select string_agg(moment, ',') from ledger"; }
        archived() { await_covered log $(($(mark) + 1)); }
        replay() { shipped physical-restore $1 $2 && shipped wal-restore log $2 DP_RESTORE_TIMESTAMP=$3 "${@:4}"; }
        as_primary() { start $1; await_primary $1; ledger $1; stop $1; }
        # Starts a restored primary and its standby, and prints what the standby has after one more row.
        as_pair() {
          start $1; start $2 -c primary_conninfo=host=$LAB/$1.socket
          write $1 new
          until_true $2 "count(*) = 1 from ledger where moment = 'new'"
          echo "$(ledger $2) on timeline $(sql $2 'select received_tli from pg_stat_wal_receiver')"
          stop $2; stop $1
        }""";

    @RegisterExtension
    final NodeRig rig = new NodeRig(false);

    private ScriptLab lab;

    String datasafed() {
        return rig.image(Image.DATASAFED_STAND_IN);
    }

    /** Shell text that sets further variables for the scripts. */
    String variables() {
        return "";
    }

    private void startSource(Image postgres) {
        lab = ScriptLab.start(
                        rig.space,
                        rig.image(postgres),
                        datasafed(),
                        ScriptLab.scriptsOf(Release.FIRST.file("postgresql.yaml"), "released-"))
                .with(FUNCTIONS)
                .with(variables());
        lab.run(
                "create source --wal-segsize=1; start source; sql source \"create table ledger as select 'first' as moment\"");
    }

    /** Writes "before" and "after" with some segments between all of them, and gives a time between the two. */
    private long straddle() {
        return lab.number("""
            switch() { for _ in 1 2 3; do sql source 'create temporary table t (); select pg_switch_wal()' >/dev/null; done; }
            switch; write source before; mark; write source after; switch; archived""");
    }

    private void assertFails(String shell, String... words) {
        // Only the end of a log reaches the status.
        assertThat(lab.run("if (%s) >failure 2>&1; then exit 1; fi; tail failure".formatted(shell)))
                .contains(words);
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "POSTGRES_18"})
    @Tag("long")
    void everyScriptIsKilledAgainAndAgainAndTheRightRowsComeBack(Image postgres) {
        startSource(postgres);
        lab.run("start_archiver log source; archived");
        assertThat(lab.number("survive_kills %d physical-backup base source".formatted((STRIDE + 1) / 2)))
                .isGreaterThan(1);
        lab.run("""
            stop_archiver log
            for calls in 9 14 19; do
              write source killed; sql source 'select pg_switch_wal()'
              (shipped_until $calls wal-archive log source) || (($? == 137))
            done >killed.log 2>&1
            start_archiver log source""");
        long time = straddle();
        lab.run("stop_archiver log; stop source");
        String rows = "first,killed,killed,killed,before";

        assertThat(lab.number("survive_kills %d physical-restore base plain".formatted(STRIDE)))
                .isGreaterThan(1);
        replayThroughKills("plain", time, "");
        lab.run("shipped physical-restore base primary; shipped physical-restore base standby");
        replayThroughKills("primary", time, "REKINDLE_ROLE=Primary REKINDLE_TIMELINE=4");
        assertThat(lab.run("cat /dev/termination-log")).contains("\"timeline\": 4");
        replayThroughKills("standby", time, "REKINDLE_ROLE=Standby REKINDLE_FROM_PRIMARY=\"$(for_standbys)\"");

        assertThat(lab.run("as_primary plain")).isEqualTo(rows);
        assertThat(lab.run("as_pair primary standby")).isEqualTo(rows + ",new on timeline 4");
        assertThat(lab.run("ls -A plain primary standby; cat */postgresql.auto.conf"))
                .doesNotContainIgnoringCase("rekindle");
    }

    private void replayThroughKills(String database, long time, String role) {
        assertThat(lab.number("survive_kills %d wal-restore log %s DP_RESTORE_TIMESTAMP=%d %s"
                        .formatted(2 * STRIDE - 1, database, time, role)))
                .isGreaterThan(2);
    }

    @Test
    void aMissingSwappedOrDamagedFileFailsByNameAndAFileBeyondTheTargetDoesNotMatter() {
        startSource(Image.POSTGRES);
        lab.run(
                "sql source 'create table noise as select sha512(id::text::bytea) from generate_series(1, 220000) id'; start_archiver log source; archived; shipped physical-backup base source");
        long time = straddle();
        lab.run("""
            stop_archiver log
            for fault in missing swapped damaged unfinished; do cp -r repo/base repo/$fault; done
            rm repo/missing/*.0000002* repo/unfinished/base.manifest*
            cp repo/base/*.0000001* repo/swapped/*.0000002*
            printf flipped | dd bs=1 seek=9000 conv=notrunc status=none of=$(ls repo/damaged/*.0000002*)""");

        assertFails("shipped physical-restore missing copy", "Part base.tar.zst.0000002 is missing");
        assertFails("shipped physical-restore swapped copy", "Part base.tar.zst.0000002 is damaged or is another file");
        assertFails("shipped physical-restore damaged copy", "Part base.tar.zst.0000002 is damaged");
        assertFails("shipped physical-restore unfinished copy", "neither base.manifest nor base.tar.gz");
        assertFails(
                "replay base copy %d".formatted(time + 3600),
                "recovery ended before configured recovery target",
                "did not reach");
        assertFails("start copy", "the restore by Rekindle has not finished");

        List<String> files = lab.run("ls -d repo/log/wal/*").lines().toList();
        // After the target come three whole segments and the open one.
        String needed = files.get(files.size() - 5);
        String name = Path.of(needed).getFileName().toString().substring(0, 24);
        lab.run("mv %s aside; rm %s".formatted(needed, files.get(files.size() - 2)));
        assertFails(
                "replay base gap " + time, "WAL segment %s is missing from the archive".formatted(name.substring(8)));
        lab.run("head -c 40 aside >" + needed);
        assertFails("shipped wal-restore log gap DP_RESTORE_TIMESTAMP=" + time, name + ".zst is truncated or damaged");
        lab.run("mv aside %s; shipped wal-restore log gap DP_RESTORE_TIMESTAMP=%d".formatted(needed, time));
        assertThat(lab.run("as_primary gap")).isEqualTo("first,before");

        lab.run("install -d -o postgres far; sql source \"create tablespace far location '$LAB/far'\"");
        assertFails("shipped physical-backup refused source", "extra tablespaces far");
        assertThat(lab.run("ls repo")).doesNotContain("refused");
    }

    @Test
    void aServerThatWasMerelyShutDownIsReplayedAndOneThatIsStoppedEarlyFails() {
        startSource(Image.POSTGRES);
        // A copy of the stopped server stands in for a volume snapshot.
        lab.run("""
        stop source; touch source/standby.signal; start source; sql source 'select pg_promote()'
        sql source "alter system set primary_conninfo = 'host=elsewhere'"
        stop source; cp -a source p; cp -a source s; start source
        start_archiver log source; archived; shipped physical-backup base source""");
        long time = straddle();
        lab.run("""
        stop_archiver log
        shipped wal-restore log p DP_RESTORE_TIMESTAMP=%1$d REKINDLE_ROLE=Primary REKINDLE_TIMELINE=2
        shipped wal-restore log s DP_RESTORE_TIMESTAMP=%1$d REKINDLE_ROLE=Standby REKINDLE_FROM_PRIMARY="$(for_standbys)"
        mkdir early; printf '#!/bin/sh\\ncase $2 in pg_wal/RECOVERYXLOG) /bin/mv "$@"; kill $(head -1 postmaster.pid);; *) exec /bin/mv "$@";; esac\\n' >early/mv
        chmod +x early/mv""".formatted(time));

        assertThat(lab.run("as_pair p s")).isEqualTo("first,before,new on timeline 3");
        assertThat(lab.run("cat s/postgresql.auto.conf")).doesNotContain("elsewhere");
        assertFails("replay base copy %d PATH=$LAB/early:$PATH".formatted(time), "was stopped before it had reached");
    }

    @Test
    void aSourceWhoseSettingsDoNotFitTheJobIsReplayedAndKeepsThem() {
        startSource(Image.POSTGRES);
        lab.run("""
            stop source
            mkdir etc; mv source/{postgresql,pg_hba,pg_ident}.conf etc
            options="-c config_file=$LAB/etc/postgresql.conf -c hba_file=$LAB/etc/pg_hba.conf -c ident_file=$LAB/etc/pg_ident.conf"
            options+=" -c max_prepared_transactions=3 -c max_connections=300 -c track_commit_timestamp=on"
            echo $options >options
            start source $options
            for setting in "shared_buffers = '4TB'" "shared_preload_libraries = absent" "archive_mode = always" "archive_command = 'touch $LAB/archived'" "ssl = on"; do
              sql source "alter system set $setting"
            done
            start_archiver log source; archived; shipped physical-backup base source
            sql source "begin; insert into ledger values ('prepared'); prepare transaction 'open'"\
            """);
        long time = straddle();

        lab.run(
                "mkdir -m 700 closed; replay base closed/copy %d REKINDLE_ROLE=Primary; mv closed/copy .; cmp source/postgresql.auto.conf copy/postgresql.auto.conf; [[ ! -e archived ]]"
                        .formatted(time));

        assertThat(lab.run("""
            : >copy/postgresql.auto.conf; start copy $(<options)
            sql copy "commit prepared 'open'"; ledger copy
            sql copy "select pg_xact_commit_timestamp(xmin) is not null from ledger where moment = 'before'"\
            """)).isEqualTo("first,prepared,before\nt");
    }

    @Test
    void aLogThatBeganInFormat1GoesOnInFormat2UnderBasesOfBothFormats() {
        startSource(Image.POSTGRES);
        lab.run("""
            shipped released-wal-archive log source >log.log 2>&1 </dev/null &
            archived
            shipped released-physical-backup old source
            shipped physical-backup new source""");
        long early = straddle();
        lab.run("stop_archiver log; replay new early %d; write source upgraded; start_archiver log source; archived"
                .formatted(early));
        long late = straddle();
        lab.run("stop_archiver log; replay old late " + late);

        assertThat(lab.run("ls repo/log/wal")).contains(".gz", ".zst").containsOnlyOnce(".partial");
        assertThat(lab.run("as_primary early")).isEqualTo("first,before");
        assertThat(lab.run("as_primary late")).isEqualTo("first,before,after,upgraded,before");
        assertThat(lab.run("shipped wal-range log source")).contains(lab.run("reported log start"));
    }

    @Test
    void aStandbyFollowsItsPrimaryFromABaseFromBeforeAFailoverAndFromTheLastRecordOfALog() {
        startSource(Image.POSTGRES);
        // The moment and the failover fall into one segment, which is then stored under both timelines.
        lab.run("""
            start_archiver log source; archived; shipped physical-backup base source
            write source before; mark >moment; write source after; archived; stop_archiver log; stop source
            touch source/standby.signal; start source; sql source 'select pg_promote()'; write source promoted
            start_archiver log source DP_ARCHIVE_INTERVAL=60s; await_covered log $(date +%s)
            mark; write source last; stop source; await_archiver_end log""");
        String standby = "REKINDLE_ROLE=Standby REKINDLE_FROM_PRIMARY=\"$(for_standbys)\"";
        String pair =
                "rm -rf p s; { %1$s REKINDLE_ROLE=Primary; %2$s %3$s; } >pair.log 2>&1 || cat pair.log; as_pair p s";
        String end = "$(date --date=$(reported log end) +%s)";

        assertThat(lab.run(pair.formatted(
                        "shipped physical-restore base p REKINDLE_TIMELINE=3",
                        "shipped physical-restore base s",
                        standby)))
                .isEqualTo("first,new on timeline 3");
        assertThat(lab.run(pair.formatted("replay base p $(<moment)", "replay base s $(<moment)", standby)))
                .isEqualTo("first,before,new on timeline 3");
        assertThat(lab.run(pair.formatted("replay base p " + end, "replay base s " + end, standby)))
                .isEqualTo("first,before,after,promoted,last,new on timeline 3");
    }

    @Test
    void theArchiverPrunesAndKeepsItsSizeWithoutListingTheArchiveAgain() {
        startSource(Image.POSTGRES);
        lab.run("start_archiver log source; archived");
        straddle();
        lab.run("""
            stop_archiver log
            ls -d repo/log/wal/* | head -2 | tee expired | xargs touch --date='3 hours ago'
            mkdir spy; printf '#!/bin/sh\\necho "$1" >>%s/calls\\nexec %s/datasafed "$@"\\n' $LAB $DP_DATASAFED_BIN_PATH >spy/datasafed; chmod +x spy/datasafed
            start_archiver log source DP_TTL_SECONDS=1 DP_DATASAFED_BIN_PATH=$LAB/spy; archived; : >calls""");
        straddle();
        lab.run("stop_archiver log");

        assertThat(lab.run("sort -u calls").lines()).containsExactly("push", "rm");
        assertThat(lab.run("ls -d repo/log/wal/*").lines())
                .hasSizeGreaterThan(8)
                .doesNotContainAnyElementsOf(lab.run("cat expired").lines().toList());
        assertThat(lab.run("reported log totalSize"))
                .isEqualTo(
                        lab.run(
                                "DATASAFED_BACKEND_BASE_PATH=/log $DP_DATASAFED_BIN_PATH/datasafed list -f -o long wal | awk '{ sum += $2 } END { print sum }'"));
    }
}
