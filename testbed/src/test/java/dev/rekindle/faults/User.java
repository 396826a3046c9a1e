package dev.rekindle.faults;

import dev.rekindle.api.Labels;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** What a person does in the middle of a flow. */
final class User {
    private record Namesake(Shelf shelf, String name, Runnable create) {}

    private final Flow flow;
    private final Shelves shelves;
    private final World world;
    private final Ledger ledger;
    private final List<Namesake> namesakes = new ArrayList<>();
    private boolean interfered;

    User(Flow flow, Shelves shelves, World world, Ledger ledger) {
        this.flow = flow;
        this.shelves = shelves;
        this.world = world;
        this.ledger = ledger;
    }

    void offer(List<Step> steps) {
        if (!interfered) {
            partInTheFlow()
                    .ifPresent(part -> steps.add(new Step.Chore("the user goes on with", flow.name(), () -> {
                        interfered = true;
                        part.run();
                    })));
        }
    }

    /** Empty until it is the user's turn. */
    private Optional<Runnable> partInTheFlow() {
        return switch (flow) {
            case CANCEL -> action(Fault.CANCEL).filter(any -> ledger.anyRestoreJobStarted());
            case BACKUP_DELETION -> deletion().filter(any -> ledger.anyRestoreJobStarted());
            case DRILLED_DELETION ->
                deletion()
                        .filter(any -> first(shelves.drills())
                                .filter(drill -> drill.at("status", "current").has("plan"))
                                .isPresent());
            case SCHEDULE ->
                first(shelves.backups())
                        .map(scheduled -> () -> shelves.backups().create(Flow.object("byHand")));
            case IMPORT ->
                first(shelves.backups())
                        .filter(any -> first(shelves.restores())
                                .filter(restore -> restore.json.has("status"))
                                .isPresent())
                        .map(backup -> () -> shelves.backups().setStatus(backup, Flow.object("importedStatus")));
            default -> Optional.empty();
        };
    }

    private Optional<Runnable> deletion() {
        return first(shelves.backups()).map(backup -> () -> shelves.backups().delete(backup));
    }

    /** Empty if there is nothing to do it to. */
    Optional<Runnable> action(Fault fault) {
        return switch (fault) {
            case CANCEL ->
                shelves.ofRequest(flow)
                        .find(Flow.REQUEST)
                        .filter(request ->
                                !request.ended() && !request.at("spec").has("cancel"))
                        .map(request -> () -> shelves.ofRequest(flow)
                                .edit(
                                        request,
                                        json -> json.withObjectProperty("spec").put("cancel", true)));
            case RAISED_REPLICAS ->
                first(shelves.sets())
                        .filter(set -> set.at("spec", "replicas").asInt() == 0)
                        .map(set -> () -> shelves.sets()
                                .edit(
                                        set,
                                        json -> json.withObjectProperty("spec").put("replicas", 2)));
            case DELETED_REQUEST ->
                Stream.of(shelves.requests(), shelves.sources(), shelves.drills())
                        .flatMap(shelf -> first(shelf).<Runnable>map(request -> () -> shelf.delete(request)).stream())
                        .findFirst();
            case REPLACED_BACKUP ->
                first(shelves.backups()).map(backup -> replacing(shelves.backups(), backup, true, copy -> {}));
            case REPLACED_CLAIM ->
                shelves.claims().all().stream()
                        .filter(claim -> !claim.label(Labels.RESTORE_UID).isEmpty() && !claim.terminating())
                        .findFirst()
                        .map(claim -> replacing(shelves.claims(), claim, false, ledger::holdsAUsersData));
            // The worst namesake of a Job is one that claims to have succeeded.
            case REPLACED_JOB ->
                first(shelves.jobs())
                        .filter(job -> !job.owner().isEmpty())
                        .map(job -> replacing(shelves.jobs(), job, false, copy -> world.finish(copy, true)));
            case REPLACED_POD ->
                shelves.databases()
                        .reduce((earlier, later) -> later)
                        .map(pod -> () -> shelves.pods().delete(pod));
            case REPLACED_RESTORE ->
                first(shelves.restores()).map(restore -> replacing(shelves.restores(), restore, false, copy -> {}));
            case REPLACED_WORKLOAD ->
                Stream.of(shelves.sets(), shelves.clusters())
                        .flatMap(shelf ->
                                first(shelf).map(workload -> replacing(shelf, workload, false, copy -> {})).stream())
                        .findFirst();
            default -> Optional.empty();
        };
    }

    private static Optional<Stored> first(Shelf shelf) {
        return shelf.all().stream().filter(object -> !object.terminating()).findFirst();
    }

    /** Deletes it now, and creates one of the same name and spec as soon as it has gone. */
    private Runnable replacing(Shelf shelf, Stored object, boolean whole, Consumer<Stored> afterwards) {
        return () -> {
            ObjectNode copy = object.json.deepCopy();
            copy.withObjectProperty("metadata").remove("finalizers");
            if (!whole) {
                copy.without("status").withObjectProperty("metadata").retain("name", "namespace");
            }
            shelf.delete(object);
            namesakes.add(new Namesake(shelf, object.name, () -> afterwards.accept(shelf.create(copy))));
            createNamesakes();
        };
    }

    void createNamesakes() {
        for (Iterator<Namesake> waiting = namesakes.iterator(); waiting.hasNext(); ) {
            Namesake next = waiting.next();
            if (next.shelf().find(next.name()).isEmpty()) {
                waiting.remove();
                next.create().run();
            }
        }
    }
}
