package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/** The built-in storage providers: what a BackupRepo must say, and the datasafed configuration that it leads to. */
public final class Providers {
    private static final Set<String> OF_CLAIMS = Set.of("storageClassName", "accessMode");
    private static final Set<String> OF_S3 =
            Set.of("bucket", "region", "endpoint", "accessKeyId", "secretAccessKey", "insecure", "noCheckBucket");

    private Providers() {}

    /** The configuration's text; empty for a claim. The Secret's entries outrank spec.config. Messages quote no value. */
    public static Verdict<String> configuration(BackupRepo.Spec spec, Optional<Secret> credential) {
        if (spec.credential() != null && credential.isEmpty()) {
            return waitFor(
                    Reason.SecretMissing,
                    "The credential Secret %s/%s does not exist. Create it, and give spec.credential both a namespace and a name."
                            .formatted(
                                    spec.credential().getNamespace(),
                                    spec.credential().getName()));
        }
        Map<String, String> given = new TreeMap<>(spec.config());
        credential.ifPresent(secret -> secret.getData()
                .forEach((key, value) ->
                        given.put(key, new String(Base64.getDecoder().decode(value), UTF_8).strip())));
        return switch (spec.storageProviderRef()) {
            case BackupRepo.CLAIM_PROVIDER -> ofClaim(spec);
            case "s3" -> ofS3(spec, given, "AWS", List.of("bucket", "region"), Set.of());
            case "minio" ->
                ofS3(spec, given, "Minio", List.of("bucket", "endpoint", "accessKeyId", "secretAccessKey"), Set.of());
            case "s3-compatible" ->
                ofS3(
                        spec,
                        given,
                        given.getOrDefault("serviceProvider", "Other"),
                        List.of("bucket", "endpoint", "accessKeyId", "secretAccessKey"),
                        Set.of("serviceProvider", "forcePathStyle"));
            default ->
                refuse(
                        Reason.UnsupportedField,
                        "The provider %s needs KubeBlocks. Create a BackupRepo with pvc, s3, s3-compatible or minio."
                                .formatted(spec.storageProviderRef()));
        };
    }

    private static Verdict<String> ofClaim(BackupRepo.Spec spec) {
        if ("Tool".equals(spec.accessMethod()) || spec.credential() != null) {
            return refuse(
                    Reason.UnsupportedField,
                    "The provider pvc needs accessMethod Mount and no credential. Correct those.");
        }
        if (spec.volumeCapacity() == null) {
            return refuse(
                    Reason.InvalidSpec,
                    "spec.volumeCapacity is missing. Set it to the size of the claim, such as 100Gi.");
        }
        return Verdict.unless(unknown(spec, OF_CLAIMS), "");
    }

    private static Verdict<String> ofS3(
            BackupRepo.Spec spec, Map<String, String> given, String vendor, List<String> required, Set<String> more) {
        if (!"Tool".equals(spec.accessMethod())) {
            return refuse(
                    Reason.UnsupportedField,
                    "Mounting a bucket needs KubeBlocks and a CSI driver. Set accessMethod: Tool.");
        }
        Set<String> known = Stream.concat(OF_S3.stream(), more.stream()).collect(toSet());
        Function<String, String> value = key -> given.getOrDefault(key, "");
        Optional<Problem> objection = unknown(spec, known)
                .or(() -> required.stream()
                        .filter(key -> value.apply(key).isEmpty())
                        .findFirst()
                        .map(key -> Reason.InvalidSpec.because(
                                "The provider %s needs %s. Give it in spec.config or in the credential Secret."
                                        .formatted(spec.storageProviderRef(), key))))
                .or(() -> known.stream()
                        .sorted()
                        .filter(key -> !value.apply(key)
                                .matches(
                                        key.matches("insecure|noCheckBucket|forcePathStyle")
                                                ? "|true|false"
                                                : "\\P{Cc}*"))
                        .findFirst()
                        .map(key -> Reason.InvalidSpec.because(
                                "The value of %s must be one line, and true or false if it is a switch."
                                        .formatted(key))));
        Map<String, String> lines = new LinkedHashMap<>();
        lines.put("type", "s3");
        lines.put("provider", vendor);
        // Without keys, the Job's own cloud identity is used.
        lines.put("env_auth", Boolean.toString(value.apply("accessKeyId").isEmpty()));
        lines.put("chunk_size", "50Mi");
        lines.put("force_path_style", more.isEmpty() ? "" : given.getOrDefault("forcePathStyle", "false"));
        new TreeMap<>(Map.of(
                        "access_key_id",
                        "accessKeyId",
                        "secret_access_key",
                        "secretAccessKey",
                        "region",
                        "region",
                        "endpoint",
                        "endpoint",
                        "root",
                        "bucket",
                        "no_check_certificate",
                        "insecure",
                        "no_check_bucket",
                        "noCheckBucket"))
                .forEach((option, key) -> lines.put(option, value.apply(key)));
        return Verdict.unless(
                objection,
                lines.entrySet().stream()
                        .filter(line -> !line.getValue().isEmpty())
                        .map(line -> line.getKey() + " = " + line.getValue() + "\n")
                        .collect(joining("", "[storage]\n", "")));
    }

    private static Optional<Problem> unknown(BackupRepo.Spec spec, Set<String> known) {
        return spec.config().keySet().stream()
                .filter(key -> !known.contains(key))
                .sorted()
                .findFirst()
                .map(key -> Reason.UnsupportedField.because("spec.config has the key %s. The provider %s knows: %s."
                        .formatted(key, spec.storageProviderRef(), Text.list(new TreeSet<>(known)))));
    }
}
