package dev.rekindle.web.view;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.web.view.internal.SearchWords;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * An object in the list, with the values that it is sorted and filtered by, which are computed once.
 *
 * @param words the lower-case text that a search looks in
 */
public record Entry(
        HasMetadata object, String created, String namespace, String name, String kind, String phase, String words) {
    static final Comparator<Entry> NEWEST_FIRST = comparing(Entry::created)
            .reversed()
            .thenComparing(Entry::namespace)
            .thenComparing(Entry::name)
            .thenComparing(Entry::kind);

    static Entry of(HasMetadata object) {
        Summary row = Summary.of(object, Instant.EPOCH);

        String backup = row.sourceNamespace() + "/" + row.backupName();
        String words = Stream.concat(
                        Stream.of(ObjectKey.of(object).toString(), backup, row.target(), row.phase(), row.reason()),
                        SearchWords.of(object))
                .distinct()
                .collect(joining(" "));
        return new Entry(
                object,
                object.getMetadata().getCreationTimestamp(),
                object.getMetadata().getNamespace(),
                Meta.name(object),
                object.getKind(),
                row.phase(),
                words.toLowerCase(Locale.ROOT));
    }
}
