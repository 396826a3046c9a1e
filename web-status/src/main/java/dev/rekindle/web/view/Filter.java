package dev.rekindle.web.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestorePlan;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.net.URLEncoder;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** What a list is narrowed to. An empty part lets everything through. */
public record Filter(String search, String namespace, String state, String kind) {

    public boolean isEmpty() {
        return (search + namespace + state + kind).isEmpty();
    }

    public Inventory apply(Inventory all) {
        String wanted = search.strip().toLowerCase(Locale.ROOT);
        return new Inventory(
                all.restores().stream()
                        .filter(restore -> admits(restore, wanted))
                        .toList(),
                all.requests().stream()
                        .filter(request -> admits(request, wanted))
                        .toList());
    }

    private boolean admits(HasMetadata object, String wanted) {
        return (namespace.isEmpty() || namespace.equals(object.getMetadata().getNamespace()))
                && (kind.isEmpty() || kind.equals(object.getKind()))
                && (state.isEmpty()
                        || state.equals(Summary.toneOf(Summary.phaseOf(object)))
                        || state.equals(Summary.phaseOf(object)))
                && (wanted.isEmpty() || words(object).toLowerCase(Locale.ROOT).contains(wanted));
    }

    private static String words(HasMetadata object) {
        String source = object instanceof Restore restore
                ? restore.getSpec().backup().key() + " "
                        + Optional.ofNullable(restore.status().plan())
                                .map(RestorePlan::selectedTarget)
                                .orElse("")
                : ((OpsRequest) object).getSpec().workload() + " "
                        + Summary.from((OpsRequest) object)
                                .map(OpsSpec.FromBackup::name)
                                .orElse("");
        return ObjectKey.of(object) + " " + source + " " + Summary.ready(object).getReason();
    }

    /** The list page with this filter. */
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
