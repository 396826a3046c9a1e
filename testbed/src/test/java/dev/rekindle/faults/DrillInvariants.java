package dev.rekindle.faults;

import dev.rekindle.api.Labels;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What must hold of a drill, as seen from the Pods and the claims. */
final class DrillInvariants {
    private final Shelves shelves;
    private final Ledger ledger;

    /** For each check's Pod, the UID of its claim, if a restore had filled that when the Pod started. */
    private final Map<String, String> startedOnWholeData = new HashMap<>();

    private final Set<String> passedChecks = new HashSet<>();

    DrillInvariants(Shelves shelves, Ledger ledger) {
        this.shelves = shelves;
        this.ledger = ledger;
    }

    void changed(Shelf.Change change) {
        Stored object = change.object();
        if (change.shelf() == shelves.pods() && object.label(Labels.JOB_ROLE).equals("DrillCheck")) {
            checkChanged(change.before() == null, object);
        }
        if (change.shelf() == shelves.drills()
                && object.at("status", "runs")
                        .path(0)
                        .path("result")
                        .asString("")
                        .equals("Passed")) {
            Violation.unless(
                    passedChecks.contains(object.uid)
                            && shelves.restores().history.stream()
                                    .map(Shelf.Change::object)
                                    .anyMatch(restore -> restore.owner().equals(object.uid)
                                            && restore.phase().equals("Completed")),
                    "Passed without a completed restore and a passed check",
                    object.at("status"));
        }
    }

    private void checkChanged(boolean started, Stored pod) {
        if (started) {
            shelves.claims()
                    .find(pod.claims().get(0))
                    .filter(claim -> !ledger.where(work -> work.into.equals(claim.uid) && work.whole)
                            .isEmpty())
                    .ifPresent(claim -> startedOnWholeData.put(pod.uid, claim.uid));
        } else if (pod.phase().equals("Succeeded") && startedOnWholeData.containsKey(pod.uid)) {
            passedChecks.add(pod.label(Labels.DRILL_UID));
        }
    }

    /** Once the operator has long written nothing. */
    void settled() {
        if (shelves.drills().all().stream()
                .noneMatch(drill -> drill.at("status").has("current"))) {
            List<String> left = Stream.of(
                            shelves.restores(),
                            shelves.jobs(),
                            shelves.pods(),
                            shelves.claims(),
                            shelves.networkPolicies())
                    .flatMap(shelf -> shelf.all().stream())
                    .filter(object -> !object.label(Labels.DRILL_UID).isEmpty() && !isOfAUsersRestore(object))
                    .map(object -> object.text("kind") + " " + object.name)
                    .toList();
            Violation.unless(left.isEmpty(), "a drill left something behind", left);
        }
    }

    /** A user's copy of a run's Restore gives the drill's labels to what it creates, but is none of the drill's business. */
    private boolean isOfAUsersRestore(Stored object) {
        return shelves.restores().history.stream()
                .map(Shelf.Change::object)
                .anyMatch(restore -> restore.uid.equals(object.label(Labels.RESTORE_UID))
                        && restore.owner().isEmpty());
    }
}
