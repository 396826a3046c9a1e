package dev.rekindle.dp.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Limits;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Selectors;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.Variables;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.HashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What is wrong with a Restore, whatever the cluster holds. */
public final class SpecCheck {
    private SpecCheck() {}

    public static Optional<Problem> objection(Restore restore) {
        RestoreSpec spec = restore.getSpec();
        return unsupported(spec)
                .or(() -> redirection(spec))
                .or(() -> tooManyClaims(spec))
                .or(() -> claims(restore))
                .or(() -> selectors(spec))
                .or(() -> time(spec).obstacle());
    }

    /** Checked again before each Job, since {@code spec.env} can change. */
    public static Optional<Problem> redirection(RestoreSpec spec) {
        return Stream.concat(
                        spec.env().stream().map(EnvVar::getName),
                        spec.parameters().stream().map(Parameter::name))
                .filter(Objects::nonNull)
                .filter(Variables::choosesData)
                .findFirst()
                .map(name -> Reason.ReservedVariable.because(
                        "The Restore sets %s, which chooses the data that a script reads, and only the plan may. Remove it, and choose the data with spec.backup and restoreTime."
                                .formatted(name)));
    }

    static Verdict<Optional<Instant>> time(RestoreSpec spec) {
        try {
            return go(Optional.ofNullable(spec.restoreTime()).map(Instant::parse));
        } catch (DateTimeParseException e) {
            return refuse(
                    Reason.InvalidSpec,
                    "restoreTime %s is no moment in the calendar. Write it as YYYY-MM-DDThh:mm:ssZ."
                            .formatted(spec.restoreTime()));
        }
    }

    private static Optional<Problem> unsupported(RestoreSpec spec) {
        if (given(spec.resources())) {
            return Optional.of(Reason.UnsupportedField.because(
                    "spec.resources is set, but Rekindle restores no Kubernetes objects. Remove the field."));
        }
        return Optional.ofNullable(spec.prepareDataConfig())
                .filter(config -> given(config.dataSourceRef()))
                .map(
                        config -> Reason.UnsupportedField.because(
                                "spec.prepareDataConfig.dataSourceRef is set, but Rekindle is no volume populator. Name the claims in volumeClaims, or use a KubeBlocks Restore."));
    }

    private static boolean given(@Nullable JsonNode field) {
        return field != null && !field.isNull();
    }

    private static Optional<Problem> tooManyClaims(RestoreSpec spec) {
        return Optional.ofNullable(spec.prepareDataConfig())
                .map(config -> config.volumeClaims().size()
                        + Optional.ofNullable(config.volumeClaimsTemplate())
                                .map(template -> (long) template.replicas()
                                        * template.templates().size())
                                .orElse(0L))
                .filter(count -> count > Limits.CLAIMS_PER_RESTORE)
                .map(count -> Reason.LimitExceeded.because(
                        "The Restore asks for %d claims, and the limit is %d. Split it into several, using startingIndex."
                                .formatted(count, Limits.CLAIMS_PER_RESTORE)));
    }

    private static Optional<Problem> claims(Restore restore) {
        Set<String> seen = new HashSet<>();
        for (WantedClaim claim : WantedClaim.of(restore.getSpec())) {
            String namespace = requireNonNullElse(claim.spec().metadata().namespace(), "");
            if (!Names.isValid(claim.name())) {
                return invalid(
                        "\"%s\" cannot be a claim's name. Set metadata.name to at most 253 lower-case letters, digits, dashes and dots."
                                .formatted(Text.shorten(claim.name(), 300)));
            }
            if (!seen.add(claim.name())) {
                return invalid(
                        "Claim %s is asked for twice. Give each claim a name of its own.".formatted(claim.name()));
            }
            if (!namespace.isEmpty() && !namespace.equals(restore.namespace())) {
                return invalid(
                        "Claim %s names namespace %s, but a Restore fills claims in its own only. Create the Restore there."
                                .formatted(claim.name(), namespace));
            }
        }
        return Optional.empty();
    }

    private static Optional<Problem> selectors(RestoreSpec spec) {
        return Stream.ofNullable(spec.readyConfig())
                        .flatMap(ready -> Stream.concat(
                                Stream.ofNullable(ready.jobAction())
                                        .map(action ->
                                                action.target().podSelector().labelSelector()),
                                Stream.ofNullable(ready.execAction())
                                        .map(action -> action.target().podSelector())))
                        .anyMatch(Selectors::isEmpty)
                ? invalid(
                        "A podSelector in readyConfig is empty, so it would match every Pod in the namespace. Add the database's labels.")
                : Optional.empty();
    }

    private static Optional<Problem> invalid(String message) {
        return Optional.of(Reason.InvalidSpec.because(message));
    }
}
