package dev.rekindle.dp.backup.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupType;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimetableTest {
    private static Instant at(String time) {
        return Instant.parse("2026-03-" + time + "Z");
    }

    private static Timetable timetable(String cron, String deadline, String last, String now, Backup... backups) {
        BackupSchedule schedule = Json.readYaml(
                """
                {metadata: {name: s, namespace: n, uid: 12345678-0, generation: 4, creationTimestamp: '2026-03-01T12:00:00Z'},
                 spec: {backupPolicyName: p, startingDeadlineMinutes: %s, schedules: [{backupMethod: m, enabled: true, cronExpression: '%s'}]},
                 status: {schedules: {m: {lastScheduleTime: %s}}}}""".formatted(deadline, cron, last == null ? null : "'" + at(last) + "'"), BackupSchedule.class);
        return new Timetable(schedule, schedule.getSpec().schedules().get(0), List.of(backups), at(now));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 3 * * *  | null |             | 02T02:59:59 |                    | 02T03:00:00
            0 3 * * *  | null |             | 02T03:00:00 | s-m-20260302030000 | 03T03:00:00
            0 3 * * *  | null | 02T03:00:00 | 02T03:00:01 |                    | 03T03:00:00
            0 3 * * *  | null | 02T03:00:00 | 09T14:00:00 | s-m-20260309030000 | 10T03:00:00
            0 3 * * *  | 60   | 02T03:00:00 | 09T04:00:00 | s-m-20260309030000 | 10T03:00:00
            0 3 * * *  | 60   | 02T03:00:00 | 09T04:00:01 |                    | 10T03:00:00
            0 3 * * *  | 0    | 02T03:00:00 | 03T03:00:02 | s-m-20260303030000 | 04T03:00:00
            @weekly    | null |             | 09T00:00:00 | s-m-20260308000000 | 15T00:00:00
            0 0 10 * 1 | null | 09T00:00:00 | 10T00:00:00 | s-m-20260310000000 | 16T00:00:00
            """)
    void runsOnceForTheLastDueTimeWithinItsDeadline(
            String cron, String deadline, String last, String now, String created, String next) {
        Timetable.Turn turn = timetable(cron, deadline, last, now).turn(BackupType.Full);

        assertThat(turn.create().map(Backup::name).orElse(null)).isEqualTo(created);
        assertThat(turn.next()).contains(at(next));
    }

    @Test
    void aRunWaitsForItsPredecessorAndIsNotRepeatedAfterACrash() {
        Backup running = timetable("@hourly", "null", null, "02T01:00:00")
                .turn(BackupType.Full)
                .create()
                .orElseThrow();

        Timetable.Turn unrecorded =
                timetable("@hourly", "null", null, "02T01:00:05", running).turn(BackupType.Full);
        assertThat(unrecorded.create()).isEmpty();
        assertThat(unrecorded.state().lastScheduleTime()).isEqualTo(at("02T01:00:00"));
        assertThat(timetable("@hourly", "null", "02T01:00:00", "02T02:10:00", running)
                        .turn(BackupType.Full)
                        .state()
                        .failureReason())
                .contains("waits for Backup " + running.name());

        running.setStatus(running.status().withPhase(Backup.DELETING));
        assertThat(timetable("@hourly", "null", "02T01:00:00", "02T02:10:00", running)
                        .turn(BackupType.Full)
                        .create())
                .isPresent();
    }

    @Test
    void aContinuousBackupThatHasEndedFailsItsEntry() {
        Backup log = timetable("@hourly", "null", null, "02T01:00:00")
                .turn(BackupType.Continuous)
                .create()
                .orElseThrow();
        assertThat(timetable("@hourly", "null", null, "02T02:00:00", log)
                        .turn(BackupType.Continuous)
                        .create())
                .isEmpty();

        log.setStatus(log.status().withPhase(Backup.FAILED));
        assertThat(timetable("@hourly", "null", null, "02T02:00:00", log)
                        .turn(BackupType.Continuous)
                        .state()
                        .failureReason())
                .contains("nothing is archived");
    }

    @Test
    void archivingGoesOnUnderAnotherNameWhileADeletedLogIsHeld() {
        List<Backup> logs = new ArrayList<>();
        Supplier<Optional<Backup>> next =
                () -> timetable("@hourly", "null", null, "02T01:00:00", logs.toArray(Backup[]::new))
                        .turn(BackupType.Continuous)
                        .create();

        for (String uid : List.of("aaaaaaaa-0", "bbbbbbbb-0")) {
            Backup log = next.get().orElseThrow();
            logs.add(log);
            log.getMetadata().setUid(uid);
            log.getMetadata().setDeletionTimestamp(at("02T00:30:00").toString());
            assertThat(next.get()).as("while it has not ended").isEmpty();
            log.setStatus(log.status().withPhase(Backup.COMPLETED));
        }
        logs.add(next.get().orElseThrow());

        assertThat(logs).extracting(Backup::name).doesNotHaveDuplicates();
        logs.subList(0, 2).clear();
        assertThat(next.get()).as("once the first name is free again").isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "nightly",
                "0 3 * *",
                "0 0 3 * * *",
                "61 * * * *",
                "0 0 30 2 *",
                "",
                "*/0 * * * *",
                "5-1 * * * *",
                ", * * * *",
                "@every soon",
                "CRON_TZ=Mars/Olympus 0 3 * * *",
                "CRON_TZ=UTC"
            })
    void aBadExpressionFailsItsEntry(String cron) {
        assertThat(timetable(cron, "null", null, "02T00:00:00")
                        .turn(BackupType.Full)
                        .state()
                        .failureReason())
                .contains("cronExpression");
    }

    @ParameterizedTest
    @CsvSource({
        "*/5 * * * *, 300",
        "0 */2 * * *, 7200",
        "0 3 * * *, 60",
        "0 0 */2 * *, 60",
        "CRON_TZ=Europe/Berlin */5 * * * *, 300",
        "@every 20s, 20"
    })
    void aContinuousScriptGetsItsIntervalFromTheExpression(String cron, long seconds) {
        assertThat(Timetable.interval(cron)).hasSeconds(seconds);
    }

    /** The 1st of March 2026 is a Sunday. Berlin's clocks go forward on 29 March, and back on 25 October. */
    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
        0 3 ? * *                          ; 03-01T12:00 ; 03-02T03:00 03-03T03:00
        0 0 ? * mon,Wed                    ; 03-01T12:00 ; 03-02T00:00 03-04T00:00 03-09T00:00
        0 0 */1 * 1                        ; 03-01T12:00 ; 03-02T00:00 03-09T00:00
        0 0 */2 * 1                        ; 03-01T12:00 ; 03-02T00:00 03-03T00:00 03-05T00:00
        0 0 1-31 * 1                       ; 03-01T12:00 ; 03-02T00:00 03-03T00:00
        0 0 * * 1/2                        ; 03-05T12:00 ; 03-06T00:00 03-09T00:00
        0 0 * * sun-tue                    ; 03-01T12:00 ; 03-02T00:00 03-03T00:00 03-08T00:00
        */90 */30 * * *                    ; 03-01T12:00 ; 03-02T00:00 03-03T00:00
        5/20,7, 12 * * *                   ; 03-01T12:00 ; 03-01T12:05 03-01T12:07 03-01T12:25 03-01T12:45
        0 0 1 jan-DEC/3 *                  ; 03-01T12:00 ; 04-01T00:00 07-01T00:00
        @every 1h30m                       ; 03-01T12:00 ; 03-01T13:30 03-01T15:00
        CRON_TZ=EST 0 3 * * *              ; 03-01T12:00 ; 03-02T08:00
            TZ=Asia/Kolkata @daily             ; 03-01T12:00 ; 03-01T18:30 03-02T18:30
        CRON_TZ=Europe/Berlin 0 3 * * *    ; 03-27T12:00 ; 03-28T02:00 03-29T01:00 03-30T01:00
        CRON_TZ=Europe/Berlin 30 2 * * *   ; 03-27T12:00 ; 03-28T01:30 03-29T01:30 03-30T00:30
        CRON_TZ=Europe/Berlin 30 2 * * *   ; 10-24T12:00 ; 10-25T00:30 10-26T01:30
        CRON_TZ=Europe/Berlin 30 * * * *   ; 10-24T23:45 ; 10-25T00:30 10-25T01:30 10-25T02:30
        0 0 * * 5-7                        ; 03-06T12:00 ; 03-07T00:00 03-08T00:00 03-13T00:00
        /30 0 * * SAT-SUN                  ; 03-01T12:00 ; 03-07T00:00 03-07T00:30 03-08T00:00
        0 0 1 * * || 0 6 2 * *             ; 03-01T12:00 ; 03-02T06:00 04-01T00:00
        """)
    void anExpressionIsDueWhenACronJobWouldBeAndOnceAcrossAClockChange(String cron, String from, String times) {
        Instant last = Instant.parse("2026-" + from + ":00Z");
        for (String time : times.split(" ")) {
            Instant due = Instant.parse("2026-" + time + ":00Z");

            assertThat(turn(cron, last, last).next()).as("after %s", last).contains(due);
            assertThat(turn(cron, last, due.minusSeconds(1)).create()).isEmpty();
            assertThat(turn(cron, last, due).state().lastScheduleTime()).isEqualTo(due);
            last = due;
        }
    }

    private static Timetable.Turn turn(String cron, Instant last, Instant now) {
        BackupSchedule schedule = timetable(cron, "null", null, "01T12:00:00").schedule();
        schedule.setStatus(new BackupSchedule.State(
                null, null, null, Map.of("m", new BackupSchedule.EntryState(null, null, last, null))));
        return new Timetable(schedule, schedule.getSpec().schedules().get(0), List.of(), now).turn(BackupType.Full);
    }

    @Test
    void anEntryFailsWhileItsLastRunHasFailedOrARunWasLostToAnother() {
        Backup first = timetable("@hourly", "null", null, "02T01:00:00")
                .turn(BackupType.Full)
                .create()
                .orElseThrow();
        Function<String, BackupSchedule.EntryState> state =
                now -> timetable("@hourly", "null", "02T01:00:00", now, first)
                        .turn(BackupType.Full)
                        .state();

        assertThat(state.apply("02T02:10:00").phase())
                .as("while one run is late")
                .isEqualTo("Available");
        assertThat(state.apply("02T03:00:00").phase()).isEqualTo(Backup.FAILED);

        first.setStatus(first.status()
                .withPhase(Backup.FAILED)
                .withCompletionTimestamp(at("02T01:10:00"))
                .withFailureReason("No room."));
        assertThat(state.apply("02T01:20:00").phase()).isEqualTo(Backup.FAILED);
        assertThat(state.apply("02T02:00:00").failureReason()).contains(first.name(), "No room.");
    }
}
