package dev.rekindle.web.view;

import static java.util.Comparator.comparing;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

/** An object with all that a list sorts and filters it by, worked out once. */
public record Entry(
        HasMetadata object, String created, String namespace, String name, String kind, String phase, String words) {
    static final Comparator<Entry> NEWEST_FIRST = comparing(Entry::created)
            .reversed()
            .thenComparing(Entry::namespace)
            .thenComparing(Entry::name)
            .thenComparing(Entry::kind);

    static Entry of(HasMetadata object) {
        String source = object instanceof Restore restore
                ? restore.getSpec().backup().key() + " "
                        + Optional.ofNullable(restore.status().plan())
                                .map(RestorePlan::selectedTarget)
                                .orElse("")
                : ((OpsRequest) object).getSpec().workload() + " "
                        + Summary.from((OpsRequest) object)
                                .map(OpsSpec.FromBackup::name)
                                .orElse("");
        return new Entry(
                object,
                object.getMetadata().getCreationTimestamp(),
                object.getMetadata().getNamespace(),
                Meta.name(object),
                object.getKind(),
                Summary.phaseOf(object),
                (ObjectKey.of(object) + " " + source + " "
                                + Summary.ready(object).getReason())
                        .toLowerCase(Locale.ROOT));
    }
}
