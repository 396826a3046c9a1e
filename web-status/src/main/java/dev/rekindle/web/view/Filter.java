package dev.rekindle.web.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;

import dev.rekindle.web.view.internal.SearchWords;
import java.net.URLEncoder;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Narrows the list. An empty field matches everything, and {@code state} matches either a phase or its tone. */
public record Filter(String search, String namespace, String state, String kind) {

    public boolean isEmpty() {
        return (search + namespace + state + kind).isEmpty();
    }

    /** Returns this filter as a predicate, which never matches an entry outside the visible namespaces. */
    public Predicate<Entry> within(Set<String> visible) {
        Predicate<String> wanted = SearchWords.allOf(search);
        return entry -> visible.contains(entry.namespace())
                && (namespace.isEmpty() || namespace.equals(entry.namespace()))
                && (kind.isEmpty() || kind.equals(entry.kind()))
                && (state.isEmpty() || state.equals(Summary.toneOf(entry.phase())) || state.equals(entry.phase()))
                && wanted.test(entry.words());
    }

    /** The URL of a page of the list, with this filter applied. */
    public String link(int page) {
        return "/?"
                + Stream.of(
                                entry("q", search),
                                entry("namespace", namespace),
                                entry("state", state),
                                entry("kind", kind),
                                entry("page", page == 1 ? "" : Integer.toString(page)))
                        .filter(part -> !part.getValue().isEmpty())
                        .map(part -> part.getKey() + "=" + URLEncoder.encode(part.getValue(), UTF_8))
                        .collect(joining("&"));
    }
}
