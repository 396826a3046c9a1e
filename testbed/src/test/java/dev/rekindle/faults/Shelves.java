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
        Shelf volumes) {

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
                api.shelf(Kind.VOLUME));
    }

    Stream<Stored> ours() {
        return Stream.concat(requests.all().stream(), restores.all().stream());
    }

    Shelf ofRequest(Flow flow) {
        return flow.request.path("kind").asString().equals("Restore") ? restores : requests;
    }

    Stream<Stored> databases() {
        return pods.all().stream().filter(pod -> pod.label(Labels.JOB_ROLE).isEmpty());
    }
}
