package dev.rekindle.kube.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.api.Labels;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names of Kubernetes objects. */
public final class Names {
    private static final int LABEL_LENGTH = 63;
    private static final int HASH_LENGTH = 12;
    private static final Pattern SUBDOMAIN =
            Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*");
    private static final Pattern ORDINAL = Pattern.compile(".*-(0|[1-9]\\d{0,9})");

    private Names() {}

    /** Whether a claim, Pod or custom resource can have this name. */
    public static boolean isValid(String name) {
        return name.length() <= 253 && SUBDOMAIN.matcher(name).matches();
    }

    /** Turns a name into a DNS label. If anything has to be cut or replaced, a hash is appended, so that distinct names stay distinct. */
    public static String fit(String name) {
        if (name.length() <= LABEL_LENGTH && !name.contains(".") && isValid(name)) {
            return name;
        }
        String readable =
                name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "-").replaceAll("^-+", "");
        String start = readable.substring(0, Math.min(readable.length(), LABEL_LENGTH - HASH_LENGTH - 1))
                .replaceAll("-+$", "");
        return start.isEmpty() ? digest(name) : start + "-" + digest(name);
    }

    /** A short fingerprint of a text. */
    public static String digest(String text) {
        try {
            return HexFormat.of()
                    .formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)))
                    .substring(0, HASH_LENGTH);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java runtime has SHA-256", e);
        }
    }

    /** The first eight characters of the object's UID, which tell it from an earlier object of the same name. */
    public static String uid8(HasMetadata object) {
        return Meta.uid(object).substring(0, 8);
    }

    /** The name of the KubeBlocks workload that these labels identify. */
    public static Optional<String> workload(Map<String, String> labels) {
        return Optional.ofNullable(labels.get(Labels.INSTANCE))
                .flatMap(cluster -> Optional.ofNullable(labels.get(Labels.COMPONENT_NAME))
                        .map(component -> cluster + "-" + component));
    }

    /** The ordinal at the end of the name of a workload's Pod or claim. */
    public static Optional<Long> ordinal(String name) {
        Matcher match = ORDINAL.matcher(name);
        return match.matches() ? Optional.of(Long.parseLong(match.group(1))) : Optional.empty();
    }
}
