package dev.rekindle.ops.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What is wrong with a request, whatever the cluster holds. */
public final class RequestCheck {
    private static final String ELSEWHERE = " Use KubeBlocks' own OpsRequest (operations.kubeblocks.io) for that.";
    private static final String DEPENDS_ON = "operations.kubeblocks.io/dependent-on-successful-ops";
    private static final List<String> OTHER_TYPES = List.of(
            "backup",
            "custom",
            "expose",
            "rebuildFrom",
            "reconfigures",
            "restart",
            "start",
            "stop",
            "switchover",
            "upgrade",
            "verticalScaling",
            "volumeExpansion");
    private static final DateTimeFormatter SPELLED_OUT = DateTimeFormatter.ofPattern(
                    "MMM dd,uuuu HH:mm:ss 'UTC'xx", Locale.US)
            .withResolverStyle(ResolverStyle.STRICT);

    private RequestCheck() {}

    public static Optional<Problem> objection(OpsRequest request) {
        OpsSpec spec = request.getSpec();
        if (!Set.of("HorizontalScaling", "Restore").contains(spec.type())) {
            return unsupported(
                    "Rekindle serves the types HorizontalScaling and Restore, not " + spec.type() + "." + ELSEWHERE);
        }
        if (Meta.annotation(request, DEPENDS_ON).isPresent()) {
            return unsupported("Annotation " + DEPENDS_ON
                    + " is not honoured. Remove it, and create the request once the others have succeeded.");
        }
        if (Boolean.TRUE.equals(spec.force()) && Boolean.FALSE.equals(spec.enqueueOnForce())) {
            return unsupported(
                    "enqueueOnForce is false, but two scale-outs at once would fill the same claims, so none skips the queue. Remove the field.");
        }
        JsonNode fields = Json.MAPPER.valueToTree(spec);
        boolean creates = spec.type().equals("Restore");
        return Stream.concat(OTHER_TYPES.stream(), Stream.of(creates ? "horizontalScaling" : "restore"))
                .filter(fields::hasNonNull)
                .findFirst()
                .flatMap(field -> unsupported("spec." + field + " belongs to another type of request." + ELSEWHERE))
                .or(() -> creates ? ofNewCluster(spec) : ofScaleOut(spec));
    }

    private static Optional<Problem> ofNewCluster(OpsSpec spec) {
        if (spec.restore() == null || !Names.fit(spec.clusterNameOrEmpty()).equals(spec.clusterName())) {
            return Optional.of(
                    Reason.InvalidSpec.because(
                            "Type Restore needs spec.restore, and a clusterName of lower-case letters, digits and hyphens for the Cluster that it creates."));
        }
        if (Boolean.TRUE.equals(spec.force()) || requireNonNullElse(spec.preConditionDeadlineSeconds(), 0L) > 0) {
            return unsupported(
                    "force and preConditionDeadlineSeconds concern the phase of an existing Cluster, and type Restore never touches one. Remove them.");
        }
        return restoreTime(spec.restore().restorePointInTime()).obstacle();
    }

    private static Optional<Problem> ofScaleOut(OpsSpec spec) {
        List<String> parts = spec.horizontalScaling().stream()
                .map(scaling -> spec.clusterName() == null ? "" : requireNonNullElse(scaling.componentName(), ""))
                .toList();
        if (parts.isEmpty() || Set.copyOf(parts).size() < parts.size()) {
            return Optional.of(Reason.InvalidSpec.because(
                    "horizontalScaling has %d entries. Give one for each component to scale, or exactly one for a StatefulSet."
                            .formatted(parts.size())));
        }
        return spec.horizontalScaling().stream()
                .flatMap(scaling -> objection(scaling).stream())
                .findFirst();
    }

    private static Optional<Problem> objection(OpsSpec.HorizontalScaling scaling) {
        if (scaling.scaleIn() != null && !scaling.scaleIn().isNull()) {
            return unsupported("Rekindle does not serve scaleIn." + ELSEWHERE);
        }
        if (scaling.shards() != null) {
            return unsupported("Rekindle does not change the number of shards." + ELSEWHERE);
        }
        return scaling.scaleOut() == null || scaling.scaleOut().fromBackup() == null
                ? unsupported("Rekindle does not scale out without scaleOut.fromBackup." + ELSEWHERE)
                : restoreTime(scaling.scaleOut().fromBackup().restorePointInTime())
                        .obstacle();
    }

    private static Optional<Problem> unsupported(String message) {
        return Optional.of(Reason.UnsupportedField.because(message));
    }

    /** In UTC and whole seconds, as a Restore wants it. */
    static Verdict<Optional<String>> restoreTime(@Nullable String given) {
        if (given == null || given.isEmpty()) {
            return go(Optional.empty());
        }
        try {
            OffsetDateTime time = OffsetDateTime.parse(
                    given, Character.isDigit(given.charAt(0)) ? DateTimeFormatter.ISO_OFFSET_DATE_TIME : SPELLED_OUT);
            return go(
                    Optional.of(time.toInstant().truncatedTo(ChronoUnit.SECONDS).toString()));
        } catch (DateTimeParseException e) {
            return refuse(
                    Reason.InvalidSpec,
                    "restorePointInTime \"%s\" is no moment with an offset. Write it like 2026-03-05T14:30:00+08:00 or Mar 05,2026 14:30:00 UTC+0800."
                            .formatted(Text.shorten(given, 100)));
        }
    }
}
