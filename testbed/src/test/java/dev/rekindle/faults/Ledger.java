package dev.rekindle.faults;

import dev.rekindle.api.Labels;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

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

        private Work(Stored pod, String data, String claim, String into) {
            this.restore = pod.label(Labels.RESTORE_UID);
            this.data = data;
            this.backup = pod.variable("DP_BACKUP_NAME");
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

    private final Map<String, List<Work>> databasesStartedOn = new HashMap<>();

    Ledger(Flow flow, Shelves shelves) {
        this.flow = flow;
        this.shelves = shelves;
    }

    private String uid(Shelf shelf, String name) {
        return shelf.find(name).map(object -> object.uid).orElse("nothing");
    }

    void jobStarts(Stored pod) {
        if (pod.label(Labels.RESTORE_UID).isEmpty()) {
            return;
        }
        String claim = pod.claims().stream()
                .filter(name -> Flow.destinationOf(name).startsWith("data"))
                .findAny()
                .orElse("");
        Work work = new Work(
                pod,
                pod.container().path("image").asString() + " " + pod.variable("DP_BACKUP_BASE_PATH"),
                claim,
                claim.isEmpty() ? uid(shelves.clusters(), "shop") : uid(shelves.claims(), claim));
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
        noteRead(work);
        works.add(work);
    }

    /** A claim gets its volume from a snapshot. */
    void provisioned(Stored claim) {
        Work work = new Work(claim, "snapshot " + claim.text("spec", "dataSource", "name"), claim.name, claim.uid);
        work.whole = true;
        works.add(work);
    }

    void jobEnds(Stored pod, boolean succeeded) {
        for (Work work : where(running -> running.pod.equals(pod.uid))) {
            work.whole = succeeded;
            noteRead(work);
        }
    }

    /** An exec step reads no Backup. */
    private void noteRead(Work work) {
        if (!work.backup.isEmpty()) {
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

    boolean anyRestoreJobStarted() {
        return !works.isEmpty();
    }

    List<Work> where(Predicate<Work> test) {
        return works.stream().filter(test).toList();
    }
}
