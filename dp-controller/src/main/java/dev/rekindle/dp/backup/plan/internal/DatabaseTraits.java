package dev.rekindle.dp.backup.plan.internal;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.internal.RunAs;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Toleration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.core.JacksonException;

/**
 * What a Backup's Jobs take from its database. A Backup keeps both in annotations, since the database may be gone by the
 * time that the Backup is restored or deleted.
 *
 * @param user the user that may write the Backup's files
 */
public record DatabaseTraits(RunAs user, List<Toleration> tolerations) {
    public static final DatabaseTraits UNKNOWN = new DatabaseTraits(RunAs.ROOT, List.of());

    /** The first Pod gives the user, and the tolerations are those of all the Pods. There must be a Pod. */
    public static DatabaseTraits of(List<Pod> databases) {
        return new DatabaseTraits(
                RunAs.of(databases.get(0)),
                databases.stream()
                        .flatMap(pod -> pod.getSpec().getTolerations().stream())
                        .distinct()
                        .toList());
    }

    /** The traits for a repository's check, whose files belong to no database. It takes only a user that the cluster assigns. */
    public static DatabaseTraits forCheck(List<Pod> databases) {
        boolean assigned = databases.stream().map(RunAs::of).anyMatch(RunAs.ASSIGNED::equals);
        return (databases.isEmpty() ? UNKNOWN : of(databases)).withUser(assigned ? RunAs.ASSIGNED : RunAs.NOBODY);
    }

    public static Verdict<DatabaseTraits> recordedOn(Backup backup) {
        return RunAs.recordedOn(backup)
                .then(user -> tolerationsOn(backup).map(tolerations -> new DatabaseTraits(user, tolerations)));
    }

    private static Verdict<List<Toleration>> tolerationsOn(Backup backup) {
        try {
            return go(Json.MAPPER
                    .readerForListOf(Toleration.class)
                    .<List<Toleration>>readValue(
                            Meta.annotation(backup, Labels.TOLERATIONS).orElse("[]")));
        } catch (JacksonException e) {
            return refuse(
                    Reason.InvalidSpec,
                    "The annotation %s of Backup %s is not a JSON list of tolerations. Correct it, or remove it."
                            .formatted(Labels.TOLERATIONS, backup.name()));
        }
    }

    public Map<String, String> asAnnotations() {
        return Map.of(Labels.RUN_AS, user.text(), Labels.TOLERATIONS, Json.write(tolerations));
    }

    public DatabaseTraits withUser(RunAs other) {
        return new DatabaseTraits(other, tolerations);
    }

    /** The traits for the ActionSet's scripts, and for Jobs that change the files that those scripts left on a claim. */
    public DatabaseTraits forScriptsOf(Optional<ActionSet> actionSet) {
        return actionSet.map(RunAs::needsRoot).orElse(true) ? withUser(RunAs.ROOT) : this;
    }
}
