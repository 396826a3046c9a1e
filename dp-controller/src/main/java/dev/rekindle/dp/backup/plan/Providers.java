package dev.rekindle.dp.backup.plan;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.api.decision.Verdict.waitFor;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.dp.backup.plan.internal.DatasafedConfig;
import dev.rekindle.dp.backup.plan.internal.UnservedProviders;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The built-in storage providers. Validates a BackupRepo's settings and turns them into a datasafed configuration. */
public final class Providers {
    private static final Set<String> CLAIM_KEYS = Set.of("storageClassName", "accessMode", "volumeMode");
    private static final Set<String> S3_KEYS =
            Set.of("bucket", "region", "endpoint", "accessKeyId", "secretAccessKey", "insecure", "noCheckBucket");

    /** The settings that are required for any S3 server but Amazon's. */
    private static final List<String> OWN_SERVER_KEYS = List.of("bucket", "endpoint", "accessKeyId", "secretAccessKey");

    /** These settings say how KubeBlocks mounts a bucket, so they mean nothing with accessMethod Tool. */
    private static final Set<String> MOUNT_KEYS = Set.of("mountOptions", "geesefsMemoryLimit", "geesefsReadAheadLarge");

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
        Verdict<Map<String, String>> settings = settings(spec, credential);
        return switch (spec.storageProviderRef()) {
            case BackupRepo.CLAIM_PROVIDER -> settings.then(given -> ofClaim(spec, given));
            case "s3" -> settings.then(given -> ofS3(spec, given, "AWS", List.of("bucket", "region"), Set.of()));
            case "minio" -> settings.then(given -> ofS3(spec, given, "Minio", OWN_SERVER_KEYS, Set.of()));
            case "s3-compatible" -> settings.then(given -> ofCompatibleS3(spec, given));
            default -> new Verdict.Refuse<>(UnservedProviders.refusal(spec.storageProviderRef()));
        };
    }

    private static Verdict<Map<String, String>> settings(BackupRepo.Spec spec, Optional<Secret> credential) {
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
        return go(given);
    }

    /** A Secret that was made from a file, or with echo, has a line break after each value. */
    private static String decode(String base64) {
        return DatasafedConfig.textOf(Base64.getDecoder().decode(base64)).strip();
    }

    private static Verdict<String> ofClaim(BackupRepo.Spec spec, Map<String, String> given) {
        if ("Tool".equals(spec.accessMethod())) {
            return refuse(
                    Reason.UnsupportedField,
                    "The provider pvc cannot be reached with accessMethod Tool. Set accessMethod: Mount.");
        }
        if (spec.volumeCapacity() == null) {
            return refuse(
                    Reason.InvalidSpec,
                    "spec.volumeCapacity is missing. Set it to the size of the claim, such as 100Gi.");
        }
        if (!given.getOrDefault("volumeMode", "").matches("|Filesystem")) {
            return refuse(
                    Reason.UnsupportedField,
                    "volumeMode is not Filesystem, but Backups are stored as files. Set it to Filesystem, or remove it.");
        }
        return Verdict.unless(
                checkKeysAreKnown(spec, CLAIM_KEYS, Set.of()).or(() -> checkSecretLeavesClaimAlone(spec, given)), "");
    }

    /** The claim is built from spec.config alone, so a different value in the Secret would be ignored in silence. */
    private static Optional<Problem> checkSecretLeavesClaimAlone(BackupRepo.Spec spec, Map<String, String> given) {
        return CLAIM_KEYS.stream()
                .sorted()
                .filter(key -> !Objects.equals(given.get(key), spec.config().get(key)))
                .findFirst()
                .map(key -> Reason.UnsupportedField.because(
                        "The credential Secret has the key %s, which the provider pvc reads only from spec.config. Move it there."
                                .formatted(key)));
    }

    private static Verdict<String> ofCompatibleS3(BackupRepo.Spec spec, Map<String, String> given) {
        String vendor = given.getOrDefault("serviceProvider", "Other");
        return ofS3(spec, given, vendor, OWN_SERVER_KEYS, Set.of("serviceProvider", "forcePathStyle"));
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
        Optional<Problem> objection = checkKeysAreKnown(spec, known, MOUNT_KEYS)
                .or(() -> checkRequiredKeys(spec, given, required))
                .or(() -> checkValues(given, known));
        String forcePathStyle =
                extraKeys.contains("forcePathStyle") ? given.getOrDefault("forcePathStyle", "false") : "";
        return Verdict.unless(objection, given).map(checked -> renderS3(checked, vendor, forcePathStyle));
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
                .flatMap(key -> faultOf(key, given.getOrDefault(key, "")).stream())
                .findFirst()
                .map(Reason.InvalidSpec::because);
    }

    /** The secret key only signs requests, so it may be any bytes. The other values go into a URL or a header. */
    private static Optional<String> faultOf(String key, String value) {
        if (key.equals("secretAccessKey")) {
            return DatasafedConfig.canHold(value)
                    ? Optional.empty()
                    : Optional.of(
                            "The value of secretAccessKey has both a backtick and three double quotes before a line break, which datasafed's configuration cannot hold. Use another key.");
        }
        if (BOOLEAN_KEYS.contains(key)) {
            return value.matches("|true|false")
                    ? Optional.empty()
                    : Optional.of("The value of %s must be true or false. Correct it.".formatted(key));
        }
        return value.matches("[^\\p{Cc}\\p{Cs}]*")
                ? Optional.empty()
                : Optional.of("The value of %s must be one line of UTF-8 text, without control characters. Correct it."
                        .formatted(key));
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
        return DatasafedConfig.write(options);
    }

    private static Optional<Problem> checkKeysAreKnown(BackupRepo.Spec spec, Set<String> known, Set<String> ignored) {
        return spec.config().keySet().stream()
                .filter(key -> !known.contains(key) && !ignored.contains(key))
                .sorted()
                .findFirst()
                .map(key -> Reason.UnsupportedField.because("spec.config has the key %s. The provider %s knows: %s."
                        .formatted(key, spec.storageProviderRef(), Text.list(new TreeSet<>(known)))));
    }
}
