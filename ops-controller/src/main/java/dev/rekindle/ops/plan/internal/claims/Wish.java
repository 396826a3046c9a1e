package dev.rekindle.ops.plan.internal.claims;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.BackupSource;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.api.restore.RestoreSpecBuilder;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.kube.model.internal.SourceClaims;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.node.ObjectNode;

/** What is asked for a claim: its BackupSource's spec, under whatever KubeBlocks' Cluster.spec.restore adds. */
public record Wish(
        RestoreSpec.BackupRef backup,
        @Nullable String time,
        @Nullable String sourcePod,
        List<EnvVar> env,
        List<Parameter> parameters,
        boolean serial,
        boolean defersLoads) {
    private static final String RESERVED = "dataprotection.kubeblocks.io/";

    /** The Cluster's parameters that are not reserved are the ActionSet's. */
    public static Verdict<Wish> of(BackupSource source, PersistentVolumeClaim claim) {
        try {
            return parse(source, claim);
        } catch (JacksonException e) {
            return Verdict.refuse(
                    Reason.InvalidSpec,
                    "spec.restore.parameters of the Cluster cannot be read. %srestore-env must be a JSON list of variables. Create the Cluster again with that corrected."
                            .formatted(RESERVED));
        }
    }

    private static Verdict<Wish> parse(BackupSource source, PersistentVolumeClaim claim) {
        BackupSource.Spec spec = source.getSpec();
        BackupSource.Reference named = spec.backup();
        ObjectNode given = Json.read(
                Meta.annotation(claim, SourceClaims.KUBEBLOCKS + "parameters").orElse("{}"), ObjectNode.class);
        Optional<String> target = take(given, "source-target-name");
        Optional<String> pod = take(given, "source-target-pod-name");
        String order = take(given, "volume-restore-policy").orElse("Parallel");
        boolean defers = take(given, "defer-post-ready-until-cluster-running").equals(Optional.of("true"));
        EnvVar[] env = Json.read(take(given, "restore-env").orElse("[]"), EnvVar[].class);
        if (!List.of("Parallel", "Serial").contains(order)) {
            return Verdict.refuse(
                    Reason.InvalidSpec,
                    "The parameter %svolume-restore-policy is \"%s\". Set it to Parallel or Serial."
                            .formatted(RESERVED, Text.shorten(order, 60)));
        }
        return Verdict.go(new Wish(
                new RestoreSpec.BackupRef(
                        named.name(),
                        requireNonNullElse(
                                named.namespace(), source.getMetadata().getNamespace()),
                        target.orElse(named.sourceTargetName()),
                        named.policyName(),
                        named.method(),
                        named.databaseId()),
                Meta.annotation(claim, SourceClaims.KUBEBLOCKS + "pitr").orElse(spec.restoreTime()),
                pod.orElse(named.sourcePodName()),
                Stream.concat(spec.env().stream(), Stream.of(env)).toList(),
                Stream.concat(
                                spec.parameters().stream(),
                                given.propertyStream()
                                        .map(entry -> new Parameter(
                                                entry.getKey(), entry.getValue().asString(""))))
                        .toList(),
                order.equals("Serial"),
                defers));
    }

    private static Optional<String> take(ObjectNode parameters, String reserved) {
        return Optional.ofNullable(parameters.remove(RESERVED + reserved))
                .map(value -> value.asString(""))
                .filter(value -> !value.isEmpty());
    }

    /** Starts the spec of a Restore of the data. */
    public RestoreSpecBuilder restoreOf(Fill.Data data) {
        return RestoreSpecBuilder.builder()
                .env(env)
                .parameters(parameters)
                .backup(requireNonNull(data.backup()))
                .restoreTime(data.restoreTime());
    }
}
