package dev.rekindle.web.view;

import static java.util.Comparator.comparing;

import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Some Restores and requests. */
public record Inventory(List<Restore> restores, List<OpsRequest> requests) {
    private static final Comparator<HasMetadata> NEWEST_FIRST = comparing(
                    (HasMetadata object) -> object.getMetadata().getCreationTimestamp())
            .reversed()
            .thenComparing(object -> object.getMetadata().getNamespace())
            .thenComparing(Meta::name)
            .thenComparing(HasMetadata::getKind);

    public Stream<HasMetadata> all() {
        return Stream.concat(restores.stream(), requests.stream());
    }

    public List<HasMetadata> newestFirst() {
        return all().sorted(NEWEST_FIRST).toList();
    }
}
