package dev.rekindle.web;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.web.view.internal.StanzaView;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/** Finds the stanzas of CloudNativePG's Archives in the cached Archives and Events. */
record CnpgStanzas(Watches watches) {
    Set<String> namespaces() {
        return watches.cache(Kind.ARCHIVE).keys().stream()
                .map(ObjectKey::namespace)
                .collect(toSet());
    }

    /** The stanzas in these namespaces, in order of namespace, Archive and name. */
    List<StanzaView> in(Set<String> namespaces, Instant now) {
        List<Archive> archives = watches.cache(Kind.ARCHIVE).all().stream()
                .filter(archive -> namespaces.contains(archive.getMetadata().getNamespace()))
                .toList();
        return StanzaView.allOf(archives, watches.cache(Kind.STANZA_EVENT).all(), now);
    }
}
