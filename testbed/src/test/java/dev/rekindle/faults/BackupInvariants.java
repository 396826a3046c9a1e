package dev.rekindle.faults;

import dev.rekindle.api.Labels;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What must hold of Backups and their files, as seen from the Pods that store and delete those files. */
final class BackupInvariants {
    private final Flow flow;
    private final Shelves shelves;

    /** For each Backup's UID, the kinds of its Jobs that have started, and those that have succeeded. */
    private final Map<String, List<String>> started = new HashMap<>();

    private final Map<String, List<String>> succeeded = new HashMap<>();
    private int scheduledRuns;

    BackupInvariants(Flow flow, Shelves shelves) {
        this.flow = flow;
        this.shelves = shelves;
    }

    void changed(Shelf.Change change, boolean byOperator) {
        if (change.shelf() == shelves.pods()
                && !change.object().label(Labels.BACKUP_UID).isEmpty()) {
            podChanged(change);
        } else if (change.shelf() == shelves.backups() && byOperator) {
            written(change);
        }
    }

    private static List<String> of(Map<String, List<String>> jobs, String backupUid) {
        return jobs.computeIfAbsent(backupUid, uid -> new ArrayList<>());
    }

    /** Such as dp-backup, dp-record or delete. */
    private static String kindOfJob(Stored pod) {
        return pod.name.replaceFirst("^(dp-[a-z]+).*|^\\w+-(delete)-.*", "$1$2");
    }

    private void podChanged(Shelf.Change change) {
        Stored pod = change.object();
        String backup = pod.label(Labels.BACKUP_UID);
        String job = kindOfJob(pod);
        if (change.before() == null) {
            if (job.equals("delete")) {
                erasing(backup, pod.variable("FOLDER"));
            } else if (job.startsWith("dp-")) {
                Violation.unless(!of(started, backup).contains(job), "a Backup's step ran twice", pod.name);
                Violation.unless(
                        !job.equals("dp-backup") || of(succeeded, backup).contains("dp-prebackup"),
                        "data was stored without its pre step",
                        pod.name);
            }
            of(started, backup).add(job);
        } else if (change.after() != null && pod.phase().equals("Succeeded")) {
            of(succeeded, backup).add(job);
        }
    }

    private void erasing(String backupUid, String folder) {
        Stored backup = shelves.backups().history.stream()
                .map(Shelf.Change::object)
                .filter(any -> any.uid.equals(backupUid))
                .reduce((earlier, later) -> later)
                .orElseThrow();
        Violation.unless(
                folder.equals("/shop/" + backup.name), "files outside the Backup's folder were deleted", folder);
        Violation.unless(
                backup.phase().equals("Deleting"), "files were deleted while their Backup could be restored", folder);
        Violation.unless(
                shelves.pods().all().stream()
                        .noneMatch(other -> other.phase().equals("Running")
                                && other.variable("DP_BACKUP_BASE_PATH").equals(folder)),
                "files were deleted while a Job read them",
                folder);
        Violation.unless(
                shelves.restores().all().stream()
                        .noneMatch(restore -> !restore.ended()
                                && restore.at("status", "plan", "backups")
                                        .findValuesAsString("uid")
                                        .contains(backupUid)),
                "files were deleted that a Restore needs",
                folder);
        Violation.unless(
                shelves.drills().all().stream()
                        .noneMatch(drill -> !drill.terminating()
                                && drill.text("status", "current", "plan", "backup", "name")
                                        .equals(backup.name)),
                "files were deleted that a drill needs",
                folder);
        Violation.unless(
                !backup.name.equals("needed") || wasReplaced("log"), "files were deleted that a window needs", folder);
    }

    private boolean wasReplaced(String backup) {
        return shelves.backups().history.stream()
                .anyMatch(
                        change -> change.after() == null && change.before().name.equals(backup));
    }

    private void written(Shelf.Change change) {
        Stored backup = change.object();
        List<String> done = of(succeeded, backup.uid);
        Violation.unless(flow != Flow.IMPORT, "an imported Backup was changed", backup.name);
        if (change.before() == null) {
            Violation.unless(
                    ++scheduledRuns == 1 || wasReplaced(backup.name), "a due run was taken twice", backup.name);
        } else if (change.after() == null) {
            Violation.unless(
                    !backup.at("status").has("path") || done.contains("delete"),
                    "a Backup went, and left its files",
                    backup.name);
        } else if (backup.phase().equals("Completed")
                && !change.before().phase().equals("Completed")) {
            boolean takenHere = flow == Flow.SCHEDULE;
            Violation.unless(
                    !of(started, backup.uid).contains("delete")
                            && (!takenHere || done.containsAll(List.of("dp-backup", "dp-postbackup", "dp-record"))),
                    "a Completed Backup lacks its files",
                    done);
        }
    }

    /** Once the operator has long written nothing. */
    void settled(boolean onlyHarmlessFaults) {
        List<String> left = shelves.backups().all().stream()
                .map(backup -> backup.name.replaceAll("-\\d+$", "") + " " + backup.phase())
                .toList();
        List<String> wanted =
                switch (flow) {
                    case SCHEDULE -> List.of("by-hand Completed", "request-method Completed");
                    case RETENTION -> List.of("log Completed", "needed Completed");
                    default -> left;
                };
        Violation.unless(!onlyHarmlessFaults || left.equals(wanted), "a passing fault changed the Backups", left);
    }
}
