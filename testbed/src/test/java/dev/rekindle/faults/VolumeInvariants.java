package dev.rekindle.faults;

import dev.rekindle.api.Labels;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** What must hold of the volumes and the database's Pods during a hand-over, whoever has made the change. */
final class VolumeInvariants {
    private final Flow flow;
    private final Shelves shelves;
    private final Ledger ledger;
    /** The claim that each volume was made for, by the volume's name. */
    private final Map<String, Stored> firstClaims = new HashMap<>();
    /** The volumes that a database has run on. */
    private final Set<String> heldData = new HashSet<>();
    /** The volumes that the database ran on before the request. */
    private final Set<String> old = new HashSet<>();

    private boolean requested;
    private boolean startedOnNew;

    VolumeInvariants(Flow flow, Shelves shelves, Ledger ledger) {
        this.flow = flow;
        this.shelves = shelves;
        this.ledger = ledger;
        requested = flow == Flow.POPULATE;
    }

    void changed(Shelf.Change change) {
        Stored object = change.object();
        if (change.shelf() == shelves.claims()) {
            claimChanged(change, object);
        } else if (change.shelf() == shelves.volumes() && change.after() == null) {
            Violation.unless(!heldData.contains(object.name), "a volume that held data was deleted", object.name);
        } else if (change.shelf() == shelves.pods()
                && change.before() == null
                && object.label(Labels.JOB_ROLE).isEmpty()) {
            podStarts(object);
        } else if (change.shelf() == shelves.requests()) {
            requested = true;
            if (object.phase().equals("Succeed") && !change.before().ended()) {
                succeeded();
            }
        }
    }

    private void claimChanged(Shelf.Change change, Stored claim) {
        String volume = claim.text("spec", "volumeName");
        if (!claim.phase().equals("Bound")) {
            return;
        }
        String madeFor = Flow.destinationOf(firstClaims.computeIfAbsent(volume, first -> claim).name);
        boolean rightClaim = firstClaims.get(volume).uid.equals(claim.uid)
                || (old.contains(volume) ? claim.name.startsWith(madeFor + "-aside-") : claim.name.equals(madeFor));
        Violation.unless(
                rightClaim,
                "a volume was bound to the wrong claim",
                claim.name + " has that of " + firstClaims.get(volume).name);
        Violation.unless(
                !claim.at("spec").has("dataSourceRef") || isWhole(volume, claim.name),
                "a claim was bound before it was whole",
                claim.name);
        Violation.unless(
                change.after() != null
                        || !heldData.contains(volume)
                        || !namesClaim(volume, claim)
                        || policyOf(volume).equals("Retain"),
                "a volume that held data was released unprotected",
                claim.name);
    }

    private boolean isWhole(String volume, String claim) {
        return ledger.where(work -> work.into.equals(firstClaims.get(volume).uid) && work.whole).stream()
                .map(work -> work.data)
                .toList()
                .equals(flow.claims.get(claim));
    }

    /** Kubernetes reclaims a volume only when the claim that the volume names has gone. */
    private boolean namesClaim(String volume, Stored claim) {
        return shelves.volumes()
                .find("", volume)
                .orElseThrow()
                .text("spec", "claimRef", "uid")
                .equals(claim.uid);
    }

    private String policyOf(String volume) {
        return shelves.volumes().find("", volume).orElseThrow().text("spec", "persistentVolumeReclaimPolicy");
    }

    private String volumeOf(Stored pod) {
        return shelves.claims().find(pod.claims().get(0)).orElseThrow().text("spec", "volumeName");
    }

    private void podStarts(Stored pod) {
        String volume = volumeOf(pod);
        heldData.add(volume);
        if (!requested) {
            old.add(volume);
        } else if (old.contains(volume)) {
            Violation.unless(!startedOnNew, "Pods ran on a mix of old and new volumes", pod.name);
        } else {
            Violation.unless(
                    isWhole(volume, pod.claims().get(0)), "a Pod started on a volume that is not whole", pod.name);
            Violation.unless(
                    shelves.databases().map(this::volumeOf).noneMatch(old::contains),
                    "Pods ran on a mix of old and new volumes",
                    pod.name);
            startedOnNew = true;
        }
    }

    private void succeeded() {
        Violation.unless(startedOnNew, "Succeed without the data", "no Pod has started on a new volume");
        assertSwapped();
    }

    private void assertSwapped() {
        for (Stored volume : shelves.volumes().all()) {
            if (heldData.contains(volume.name)) {
                Violation.unless(
                        volume.phase().equals("Bound")
                                && policyOf(volume.name).equals(old.contains(volume.name) ? "Retain" : "Delete"),
                        "a volume was left unbound, or with the wrong reclaim policy",
                        volume);
            }
        }
    }

    /** However a Rollback has ended, the database runs. A harmful fault may leave a BackupSource's claims waiting. Nothing holds a deleted claim. */
    void settled(boolean onlyHarmlessFaults) {
        if (flow == Flow.ROLLBACK || onlyHarmlessFaults) {
            Violation.unless(
                    shelves.databases().count() == flow.claims.size(),
                    "the database stayed down",
                    shelves.pods().all());
        }
        if (flow == Flow.POPULATE && onlyHarmlessFaults) {
            Violation.unless(
                    shelves.volumes().all().size() == flow.claims.size(),
                    "a staged volume was left behind",
                    shelves.volumes().all());
        }
        Violation.unless(
                shelves.claims().all().stream().noneMatch(Stored::terminating),
                "a claim stayed fenced",
                shelves.claims().all());
        if (startedOnNew) {
            assertSwapped();
        }
    }
}
