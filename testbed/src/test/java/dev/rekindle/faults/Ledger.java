package dev.rekindle.faults;

import dev.rekindle.api.Labels;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Where data really went, as seen from the Pods alone. The operator's own record is checked against it. */
final class Ledger {
    /** One run of one script. */
    static final class Work {
        final String restore;
        final String data;
        final String backup;
        final String pod;
        final String claim;
        /** The UID of the claim; or for a postReady Job, that of the Cluster. */
        final String into;
        /** The UIDs that its Backup had while it ran. */
        final Set<String> read = new HashSet<>();

        boolean whole;

        private Work(Stored pod, String claim, String into) {
            this.restore = pod.label(Labels.RESTORE_UID);
            this.data = container(pod).path("image").asString() + " " + variable(pod, "DP_BACKUP_BASE_PATH");
            this.backup = variable(pod, "DP_BACKUP_NAME");
            this.pod = pod.uid;
            this.claim = Flow.destinationOf(claim);
            this.into = into;
        }

        @Override
        public String toString() {
            return data + (whole ? "" : " (in part)") + " of " + read + " into " + into;
        }
    }

    private final Flow flow;
    private final Shelves shelves;
    private final List<Work> works = new ArrayList<>();
    private final Set<String> usersClaims = new HashSet<>();
    private final Set<String> erased = new HashSet<>();
    private final Map<String, List<Work>> databasesStartedOn = new HashMap<>();

    Ledger(Flow flow, Shelves shelves) {
        this.flow = flow;
        this.shelves = shelves;
    }

    private static JsonNode container(Stored pod) {
        return pod.at("spec", "containers").path(0);
    }

    private static String variable(Stored pod, String name) {
        return container(pod)
                .path("env")
                .valueStream()
                .filter(variable -> variable.path("name").asString().equals(name))
                .map(variable -> variable.path("value").asString(""))
                .reduce("", (earlier, later) -> later);
    }

    private String uid(Shelf shelf, String name) {
        return shelf.find(name).map(object -> object.uid).orElse("nothing");
    }

    void jobStarts(Stored pod) {
        if (pod.label(Labels.RESTORE_UID).isEmpty()) {
            erasing(pod);
            return;
        }
        String claim = pod.claims().stream()
                .filter(name -> Flow.destinationOf(name).startsWith("data"))
                .findAny()
                .orElse("");
        Work work =
                new Work(pod, claim, claim.isEmpty() ? uid(shelves.clusters(), "shop") : uid(shelves.claims(), claim));
        List<Work> earlier = where(other -> other.restore.equals(work.restore) && other.claim.equals(work.claim));
        Violation.unless(
                earlier.stream().noneMatch(other -> other.data.equals(work.data)),
                "a second Job ran for one action",
                work);
        List<String> wanted = claim.isEmpty() ? flow.loads : flow.claims.getOrDefault(work.claim, List.of());
        Violation.unless(
                wanted.indexOf(work.data) == earlier.size(),
                "a destination got the wrong source, or out of order",
                work);
        Violation.unless(
                earlier.stream().allMatch(other -> other.whole),
                "a step ran after one that had not succeeded",
                earlier);
        work.read.add(uid(shelves.backups(), work.backup));
        works.add(work);
    }

    private void erasing(Stored pod) {
        if (container(pod).path("name").asString().equals("delete")) {
            String folder = variable(pod, "FOLDER");
            Violation.unless(folder.equals("/shop/taken"), "files outside the Backup's folder were deleted", folder);
            Violation.unless(
                    shelves.backups().all().stream()
                            .filter(backup -> backup.uid.equals(variable(pod, "OWNER")))
                            .allMatch(backup -> backup.phase().equals("Deleting")),
                    "files were deleted while their Backup could be restored",
                    folder);
            Violation.unless(
                    shelves.pods().all().stream()
                            .noneMatch(other -> other.phase().equals("Running")
                                    && variable(other, "DP_BACKUP_BASE_PATH").equals(folder)),
                    "files were deleted while a Job read them",
                    folder);
        }
    }

    void jobEnds(Stored pod, boolean succeeded) {
        if (succeeded && container(pod).path("name").asString().equals("delete")) {
            erased.add(variable(pod, "OWNER"));
        }
        for (Work work : where(running -> running.pod.equals(pod.uid))) {
            work.whole = succeeded;
            work.read.add(uid(shelves.backups(), work.backup));
        }
    }

    void databaseStarts(Stored claim) {
        holdsAUsersData(claim);
        databasesStartedOn.putIfAbsent(claim.uid, where(work -> work.into.equals(claim.uid) && work.whole));
    }

    /** What the claim held when a database first started on it. */
    List<Work> atFirstStart(String claimUid) {
        return databasesStartedOn.getOrDefault(claimUid, List.of());
    }

    void holdsAUsersData(Stored claim) {
        usersClaims.add(claim.uid);
    }

    boolean isAUsers(Stored claim) {
        return usersClaims.contains(claim.uid);
    }

    boolean isErased(Stored backup) {
        return erased.contains(backup.uid);
    }

    boolean anyRestoreJobStarted() {
        return !works.isEmpty();
    }

    List<Work> where(Predicate<Work> test) {
        return works.stream().filter(test).toList();
    }
}
