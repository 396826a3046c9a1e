package dev.rekindle.faults;

import dev.rekindle.api.Labels;
import dev.rekindle.kube.Kind;
import java.util.stream.Stream;

/** The kinds that the flows touch. */
record Shelves(
        Shelf restores,
        Shelf requests,
        Shelf backups,
        Shelf jobs,
        Shelf pods,
        Shelf claims,
        Shelf sets,
        Shelf clusters,
        Shelf components,
        Shelf instanceSets,
        Shelf volumes,
        Shelf sources,
        Shelf drills,
        Shelf networkPolicies,
        Shelf schedules,
        Shelf accounts,
        Shelf roles) {

    static Shelves of(MemoryApi api) {
        return new Shelves(
                api.shelf(Kind.RESTORE),
                api.shelf(Kind.OPS_REQUEST),
                api.shelf(Kind.BACKUP),
                api.shelf(Kind.JOB),
                api.shelf(Kind.POD),
                api.shelf(Kind.CLAIM),
                api.shelf(Kind.STATEFUL_SET),
                api.shelf(Kind.CLUSTER),
                api.shelf(Kind.COMPONENT),
                api.shelf(Kind.INSTANCE_SET),
                api.shelf(Kind.VOLUME),
                api.shelf(Kind.BACKUP_SOURCE),
                api.shelf(Kind.DRILL),
                api.shelf(Kind.NETWORK_POLICY),
                api.shelf(Kind.BACKUP_SCHEDULE),
                api.shelf(Kind.SERVICE_ACCOUNT),
                api.shelf(Kind.ROLE));
    }

    Stream<Stored> ours() {
        return Stream.of(requests, restores, sources, drills).flatMap(shelf -> shelf.all().stream());
    }

    Shelf ofRequest(Flow flow) {
        return switch (flow.request.path("kind").asString()) {
            case "Restore" -> restores;
            case "BackupSource" -> sources;
            case "RestoreDrill" -> drills;
            case "BackupSchedule" -> schedules;
            default -> requests;
        };
    }

    Stream<Stored> databases() {
        return pods.all().stream().filter(pod -> pod.label(Labels.JOB_ROLE).isEmpty());
    }
}
