package dev.rekindle.faults;

import dev.rekindle.api.Labels;
import dev.rekindle.faults.Ledger.Work;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** What must hold of each write of the operator's, and of the end. Those of each Job are in the ledger, and those of volumes in {@link VolumeInvariants}. */
final class Invariants {
    /** None of these names something that a person could remove. */
    private static final Set<String> NO_BLOCKER =
            Set.of("", "Starting", "JobRunning", "WaitingForPod", "RestoreRunning", "Switching", "ApiError");

    private final Flow flow;
    private final Shelves shelves;
    private final Ledger ledger;
    /** For each request that has ended, the other operators that ran at that moment. */
    private final Map<String, List<Replica>> rivalsAtItsEnd = new HashMap<>();

    Invariants(Flow flow, Shelves shelves, Ledger ledger) {
        this.flow = flow;
        this.shelves = shelves;
        this.ledger = ledger;
    }

    void written(Shelf.Change change, Replica writer, List<Replica> running) {
        Shelf shelf = change.shelf();
        Stored object = change.object();
        if (change.before() == null) {
            String asker = object.label(
                    shelf == shelves.jobs() || shelf == shelves.claims() ? Labels.RESTORE_UID : Labels.OPS_UID);
            // Nothing can recall what one leader has under way as another records the end. Such a Job must never run.
            Violation.unless(
                    rivalsAtItsEnd.getOrDefault(asker, List.of(writer)).contains(writer),
                    "something was created after its request had ended",
                    object.name);
        } else if (shelf == shelves.restores() || shelf == shelves.requests()) {
            recorded(change.before(), object);
            if (object.ended()) {
                rivalsAtItsEnd.putIfAbsent(
                        object.uid,
                        running.stream().filter(other -> other != writer).toList());
            }
        }
        if (shelf == shelves.claims() && (change.after() == null || object.terminating())) {
            Violation.unless(!ledger.isAUsers(object), "a claim with a user's data was deleted", object.name);
        }
        if (shelf == shelves.sets() || shelf == shelves.clusters()) {
            flow.claims.forEach((claim, data) -> holds(
                    ledger.where(work -> work.claim.equals(claim) && byTheRequest(work)), data, "replicas rose early"));
        }
    }

    /** Whether a Restore of the request did it, and not a user's namesake. */
    private boolean byTheRequest(Work work) {
        return shelves.restores().history.stream()
                .map(Shelf.Change::object)
                .anyMatch(restore -> restore.uid.equals(work.restore)
                        && !restore.label(Labels.OPS_UID).isEmpty());
    }

    private void recorded(Stored before, Stored after) {
        if (before.ended()) {
            Violation.unless(
                    before.phase().equals(after.phase()),
                    "a terminal phase changed",
                    before.phase() + " to " + after.phase());
            return;
        }

        if (after.phase().equals("Completed")) {
            completed(after);
        } else if (after.phase().equals("Succeed") && !flow.hasVolumes()) {
            succeeded(after);
        }
    }

    private void completed(Stored restore) {
        String rule = "Completed with a step missing or failed";
        JsonNode plan = restore.at("status", "plan");
        for (int index = 0; index < plan.path("claims").size(); index++) {
            String uid = restore.at("status", "claimUids").path(index).asString();
            holds(
                    ledger.where(work -> work.into.equals(uid)),
                    flow.claims.get(Flow.destinationOf(
                            plan.path("claims").path(index).path("name").asString())),
                    rule);
        }
        List<Work> own = ledger.where(work -> work.restore.equals(restore.uid));
        if (restore.at("spec").has("readyConfig")) {
            holds(own, flow.loads, rule);
        } else {
            Violation.unless(
                    plan.path("claims").size()
                            == (flow == Flow.POPULATE || flow == Flow.SHARDS ? 1 : flow.claims.size()),
                    rule,
                    plan);
        }
        Violation.unless(
                own.stream()
                        .allMatch(work ->
                                plan.path("backups").findValuesAsString("uid").containsAll(work.read)),
                "Completed from a Backup that was not pinned",
                own);
    }

    private void succeeded(Stored request) {
        String rule = "Succeed without the data";
        List<Work> all = new ArrayList<>();
        flow.claims.forEach((claim, data) -> {
            // The request's own claim. One that takes its place after the last look is a later event.
            String uid = shelves.claims().history.stream()
                    .map(Shelf.Change::object)
                    .filter(made -> made.name.equals(claim)
                            && made.label(Labels.OPS_UID).equals(request.uid))
                    .map(made -> made.uid)
                    .reduce("", (earlier, later) -> later);
            holds(ledger.atFirstStart(uid), data, rule);
            all.addAll(ledger.atFirstStart(uid));
        });
        List<Work> loads = ledger.where(
                work -> work.into.equals(request.text("status", "plan", "workloadUid")) && byTheRequest(work));
        holds(loads, flow.loads, rule);
        all.addAll(loads);
        Violation.unless(
                all.stream().flatMap(work -> work.read.stream()).distinct().count() == 1,
                "Succeed on a mix of two Backups",
                all);
    }

    private static void holds(List<Work> works, List<String> wanted, String rule) {
        Violation.unless(
                works.stream().map(work -> work.data).toList().equals(wanted)
                        && works.stream().allMatch(work -> work.whole && work.into.equals(works.get(0).into)),
                rule,
                works);
    }

    /** Once the operator has long written nothing. */
    void settled(boolean onlyHarmlessFaults) {
        shelves.ours().forEach(object -> {
            Violation.unless(
                    object.ended() ? object.finalized() : !NO_BLOCKER.contains(object.reason()),
                    "it neither finishes nor names a blocker",
                    object.name + " " + object.at("status"));
        });
        for (Stored job : shelves.jobs().all()) {
            Violation.unless(
                    !rivalsAtItsEnd.containsKey(job.owner())
                            || job.at("spec", "suspend").asBoolean()
                            || job.at("status").findValuesAsString("type").contains("Failed"),
                    "a Job ran on after its Restore had ended",
                    job.name);
        }
        if (onlyHarmlessFaults) {
            Stored request = shelves.ofRequest(flow).find(Flow.REQUEST).orElseThrow();
            Violation.unless(
                    (request.phase().isEmpty() ? request.reason() : request.phase()).matches(flow.end),
                    "a passing fault changed the result",
                    request.at("status"));
            Violation.unless(
                    shelves.jobs().all().stream()
                            .allMatch(job -> job.at("spec", "suspend").asBoolean()),
                    "a Job was left behind",
                    shelves.jobs().all());
            Violation.unless(
                    shelves.roles().all().stream()
                            .allMatch(role -> shelves.jobs().find(role.name).isPresent()),
                    "a right to exec was left behind",
                    shelves.roles().all());
            Violation.unless(
                    shelves.backups().all().stream().noneMatch(Stored::terminating),
                    "a deleted Backup stayed",
                    shelves.backups().all());
        }
    }
}
