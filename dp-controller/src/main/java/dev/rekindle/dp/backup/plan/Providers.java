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
import java.util.stream.Stream;

/** The built-in storage providers. Validates a BackupRepo's settings and turns them into a datasafed configuration. */
public final class Providers {
    private static final Set<String> CLAIM_KEYS = Set.of("storageClassName", "accessMode");
    private static final Set<String> S3_KEYS =
            Set.of("bucket", "region", "endpoint", "accessKeyId", "secretAccessKey", "insecure", "noCheckBucket");

    private static final Set<String> BOOLEAN_KEYS = Set.of("insecure", "noCheckBucket", "forcePathStyle");

    /** For each datasafed option, the BackupRepo's key that gives its value. */
    private static final Map<String, String> KEY_OF_OPTION = Map.of(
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
            "noCheckBucket");

    private Providers() {}

    /**
     * Returns the text of the datasafed configuration, which is empty for the provider pvc. An entry of the credential
     * Secret overrides the same key in {@code spec.config}. Messages quote no value, because a value may be secret.
     */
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
        credential.map(Secret::getData).orElse(Map.of()).forEach((key, base64) -> given.put(key, decode(base64)));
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

    private static String decode(String base64) {
        return new String(Base64.getDecoder().decode(base64), UTF_8).strip();
    }

    private static Verdict<String> ofClaim(BackupRepo.Spec spec) {
        if ("Tool".equals(spec.accessMethod()) || spec.credential() != null) {
            return refuse(
                    Reason.UnsupportedField,
                    "The provider pvc needs accessMethod Mount and no credential. Correct the BackupRepo.");
        }
        if (spec.volumeCapacity() == null) {
            return refuse(
                    Reason.InvalidSpec,
                    "spec.volumeCapacity is missing. Set it to the size of the claim, such as 100Gi.");
        }
        return Verdict.unless(checkKeysAreKnown(spec, CLAIM_KEYS), "");
    }

    private static Verdict<String> ofS3(
            BackupRepo.Spec spec,
            Map<String, String> given,
            String vendor,
            List<String> required,
            Set<String> extraKeys) {
        if (!"Tool".equals(spec.accessMethod())) {
            return refuse(
                    Reason.UnsupportedField,
                    "Mounting a bucket needs KubeBlocks and a CSI driver. Set accessMethod: Tool.");
        }
        Set<String> known = Stream.concat(S3_KEYS.stream(), extraKeys.stream()).collect(toSet());
        Optional<Problem> objection = checkKeysAreKnown(spec, known)
                .or(() -> checkRequiredKeys(spec, given, required))
                .or(() -> checkValues(given, known));
        String forcePathStyle =
                extraKeys.contains("forcePathStyle") ? given.getOrDefault("forcePathStyle", "false") : "";
        return Verdict.unless(objection, renderS3(given, vendor, forcePathStyle));
    }

    private static Optional<Problem> checkRequiredKeys(
            BackupRepo.Spec spec, Map<String, String> given, List<String> required) {
        return required.stream()
                .filter(key -> given.getOrDefault(key, "").isEmpty())
                .findFirst()
                .map(key -> Reason.InvalidSpec.because(
                        "The provider %s needs %s. Give it in spec.config or in the credential Secret."
                                .formatted(spec.storageProviderRef(), key)));
    }

    private static Optional<Problem> checkValues(Map<String, String> given, Set<String> known) {
        return known.stream()
                .sorted()
                .filter(key ->
                        !given.getOrDefault(key, "").matches(BOOLEAN_KEYS.contains(key) ? "|true|false" : "\\P{Cc}*"))
                .findFirst()
                .map(key -> Reason.InvalidSpec.because(
                        "The value of %s must be one line, and true or false if it is a switch.".formatted(key)));
    }

    private static String renderS3(Map<String, String> given, String vendor, String forcePathStyle) {
        Map<String, String> options = new LinkedHashMap<>();
        options.put("type", "s3");
        options.put("provider", vendor);
        // Without an access key, the Job's own cloud identity is used.
        options.put(
                "env_auth",
                Boolean.toString(given.getOrDefault("accessKeyId", "").isEmpty()));
        options.put("chunk_size", "50Mi");
        options.put("force_path_style", forcePathStyle);
        new TreeMap<>(KEY_OF_OPTION).forEach((option, key) -> options.put(option, given.getOrDefault(key, "")));
        return options.entrySet().stream()
                .filter(option -> !option.getValue().isEmpty())
                .map(option -> option.getKey() + " = " + option.getValue() + "\n")
                .collect(joining("", "[storage]\n", ""));
    }

    private static Optional<Problem> checkKeysAreKnown(BackupRepo.Spec spec, Set<String> known) {
        return spec.config().keySet().stream()
                .filter(key -> !known.contains(key))
                .sorted()
                .findFirst()
                .map(key -> Reason.UnsupportedField.because("spec.config has the key %s. The provider %s knows: %s."
                        .formatted(key, spec.storageProviderRef(), Text.list(new TreeSet<>(known)))));
    }
}
