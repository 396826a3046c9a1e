package dev.rekindle.dp.plan;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Limits;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.ReadyConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.internal.BackupReferences;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Selectors;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.Variables;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.LabelSelector;
import java.util.HashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Validates a Restore's spec, without looking at any other object. */
public final class SpecCheck {
    private SpecCheck() {}

    public static Optional<Problem> objection(Restore restore) {
        RestoreSpec spec = restore.getSpec();
        return checkUnsupportedFields(spec)
                .or(() -> BackupReferences.objection(spec.backup()))
                .or(() -> redirection(spec))
                .or(() -> checkClaimLimit(spec))
                .or(() -> checkClaimNames(restore))
                .or(() -> checkPodSelectors(spec))
                .or(() -> restoreTime(spec).obstacle());
    }

    /**
     * Refuses a variable or parameter that would point a script at other data. This is checked again before each Job,
     * because {@code spec.env} can change.
     */
    public static Optional<Problem> redirection(RestoreSpec spec) {
        return Stream.concat(
                        spec.env().stream().map(EnvVar::getName),
                        spec.parameters().stream().map(Parameter::name))
                .filter(Objects::nonNull)
                .filter(Variables::choosesData)
                .findFirst()
                .map(name -> Reason.ReservedVariable.because(
                        "The Restore sets %s, which chooses the data that a script reads. Only Rekindle may set that variable. Remove it, and choose the data with spec.backup and restoreTime."
                                .formatted(name)));
    }

    static Verdict<RestoreTime> restoreTime(RestoreSpec spec) {
        return RestoreTime.parse("restoreTime", spec.restoreTime());
    }

    private static Optional<Problem> checkUnsupportedFields(RestoreSpec spec) {
        if (isSet(spec.resources())) {
            return Optional.of(Reason.UnsupportedField.because(
                    "spec.resources is set, but Rekindle restores no Kubernetes objects. Remove the field."));
        }
        return Optional.ofNullable(spec.prepareDataConfig())
                .filter(config -> isSet(config.dataSourceRef()))
                .map(
                        config -> Reason.UnsupportedField.because(
                                "spec.prepareDataConfig.dataSourceRef is set, but a claim cannot name a Restore of Rekindle. Name the claims in volumeClaims, or have them name a BackupSource."));
    }

    private static boolean isSet(@Nullable JsonNode field) {
        return field != null && !field.isNull();
    }

    private static Optional<Problem> checkClaimLimit(RestoreSpec spec) {
        return Optional.ofNullable(spec.prepareDataConfig())
                .map(SpecCheck::countClaims)
                .filter(count -> count > Limits.CLAIMS_PER_RESTORE)
                .map(count -> Reason.LimitExceeded.because(
                        "The Restore asks for %d claims, and the limit is %d. Split it into several, using startingIndex."
                                .formatted(count, Limits.CLAIMS_PER_RESTORE)));
    }

    private static long countClaims(PrepareDataConfig config) {
        PrepareDataConfig.ClaimsTemplate template = config.volumeClaimsTemplate();
        long fromTemplate = template == null
                ? 0
                : (long) template.replicas() * template.templates().size();
        return config.volumeClaims().size() + fromTemplate;
    }

    private static Optional<Problem> checkClaimNames(Restore restore) {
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
                        "Claim %s names namespace %s, but a Restore fills claims only in its own namespace. Create the Restore there."
                                .formatted(claim.name(), namespace));
            }
        }
        return Optional.empty();
    }

    private static Optional<Problem> checkPodSelectors(RestoreSpec spec) {
        return Stream.ofNullable(spec.readyConfig())
                        .flatMap(SpecCheck::podSelectors)
                        .anyMatch(Selectors::isEmpty)
                ? invalid(
                        "A podSelector in readyConfig is empty, so it would match every Pod in the namespace. Add the database's labels.")
                : Optional.empty();
    }

    private static Stream<LabelSelector> podSelectors(ReadyConfig ready) {
        return Stream.concat(
                Stream.ofNullable(ready.jobAction())
                        .map(action -> action.target().podSelector().labelSelector()),
                Stream.ofNullable(ready.execAction())
                        .map(action -> action.target().podSelector()));
    }

    private static Optional<Problem> invalid(String message) {
        return Optional.of(Reason.InvalidSpec.because(message));
    }
}
