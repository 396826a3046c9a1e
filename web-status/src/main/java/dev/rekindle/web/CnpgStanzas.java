package dev.rekindle.web;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.web.view.internal.StanzaView;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the stanzas of CloudNativePG's Archives in the cached Archives and Events. */
record CnpgStanzas(Watches watches) {
    Set<String> namespaces() {
        return watches.cache(Kind.ARCHIVE).keys().stream()
                .map(ObjectKey::namespace)
                .collect(toSet());
    }

    /** The stanzas in these namespaces, in order of namespace, Archive and name. */
    List<StanzaView> in(Set<String> namespaces, Instant now) {
        // The namespace is part of the key, so that an Event cannot speak for an Archive in another namespace.
        Map<ObjectKey, List<GenericKubernetesResource>> eventsByUid = watches.cache(Kind.STANZA_EVENT).all().stream()
                .collect(Collectors.groupingBy(event -> ObjectKey.of(event).sibling(subjectOf(event, "uid"))));
        return watches.cache(Kind.ARCHIVE).all().stream()
                .filter(archive -> namespaces.contains(archive.getMetadata().getNamespace()))
                .flatMap(archive -> StanzaView.allOf(
                        archive,
                        eventsByUid.getOrDefault(ObjectKey.of(archive).sibling(Meta.uid(archive)), List.of()),
                        now))
                .sorted(comparing(StanzaView::namespace).thenComparing(StanzaView::archive))
                .toList();
    }

    private static String subjectOf(GenericKubernetesResource event, String field) {
        return String.valueOf(event.<Object>get("involvedObject", field));
    }
}
