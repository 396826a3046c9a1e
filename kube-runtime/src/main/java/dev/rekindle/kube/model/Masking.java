package dev.rekindle.kube.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapEnvSource;
import io.fabric8.kubernetes.api.model.ConfigMapKeySelector;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvFromSource;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.EnvVarSource;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretEnvSource;
import io.fabric8.kubernetes.api.model.SecretKeySelector;
import io.fabric8.kubernetes.api.model.SecretProjection;
import io.fabric8.kubernetes.api.model.SecretVolumeSource;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeProjection;
import java.util.Base64;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Hides credentials in the output of a script: the values that the script was given, and anything that looks like a password. */
public final class Masking {
    private static final String MASK = "***";
    /** A value shorter than this can appear by chance. Such a value is hidden only if it is a credential, and only as a whole word. */
    private static final int DISTINCTIVE_LENGTH = 4;

    private static final String CREDENTIAL_WORDS = "pass|pwd|secret|token|key|credential|auth|cert|private|dsn";
    private static final Pattern CREDENTIAL_NAME = Pattern.compile("(?i)" + CREDENTIAL_WORDS);
    private static final Pattern PASSWORD_IN_URL = Pattern.compile("(://[^\\s/:@]{0,200}:)[^\\s@]{1,200}(?=@)");
    private static final Pattern ASSIGNED_CREDENTIAL = Pattern.compile(
            "(?i)((?:password|passwd|passphrase|pwd|secret|token|_key)\\w{0,30}[\"']? ?[=:] ?)(?:\"[^\"\\n]*\"|'[^'\\n]*'|\\S+)");
    /** The quotes around a value in datasafed's configuration. A tool prints the value without them. */
    private static final Pattern INI_QUOTES = Pattern.compile("(?dm)^(\\w+ = )(?:\"\"\"|`)|(?:\"\"\"|`)$");

    private final Set<String> values = new HashSet<>();

    private Masking() {}

    /** Whether a variable's name or value suggests that it holds a credential. */
    public static boolean suggestsCredential(String name, String value) {
        return CREDENTIAL_NAME.matcher(name).find()
                || PASSWORD_IN_URL.matcher(value).find()
                || ASSIGNED_CREDENTIAL.matcher(value).find();
    }

    public static Stream<String> secretNames(PodSpec pod) {
        return Stream.of(
                        sources(pod)
                                .map(EnvVarSource::getSecretKeyRef)
                                .filter(Objects::nonNull)
                                .map(SecretKeySelector::getName),
                        imports(pod)
                                .map(EnvFromSource::getSecretRef)
                                .filter(Objects::nonNull)
                                .map(SecretEnvSource::getName),
                        pod.getVolumes().stream()
                                .map(Volume::getSecret)
                                .filter(Objects::nonNull)
                                .map(SecretVolumeSource::getSecretName),
                        pod.getVolumes().stream()
                                .map(Volume::getProjected)
                                .filter(Objects::nonNull)
                                .flatMap(volume -> volume.getSources().stream())
                                .map(VolumeProjection::getSecret)
                                .filter(Objects::nonNull)
                                .map(SecretProjection::getName))
                .flatMap(names -> names)
                .filter(Objects::nonNull);
    }

    public static Stream<String> configMapNames(PodSpec pod) {
        return Stream.concat(
                        sources(pod)
                                .map(EnvVarSource::getConfigMapKeyRef)
                                .filter(Objects::nonNull)
                                .map(ConfigMapKeySelector::getName),
                        imports(pod)
                                .map(EnvFromSource::getConfigMapRef)
                                .filter(Objects::nonNull)
                                .map(ConfigMapEnvSource::getName))
                .filter(Objects::nonNull);
    }

    private static Stream<Container> containers(PodSpec pod) {
        return Stream.concat(pod.getInitContainers().stream(), pod.getContainers().stream());
    }

    private static Stream<EnvVarSource> sources(PodSpec pod) {
        return containers(pod)
                .flatMap(container -> container.getEnv().stream())
                .map(EnvVar::getValueFrom)
                .filter(Objects::nonNull);
    }

    private static Stream<EnvFromSource> imports(PodSpec pod) {
        return containers(pod).flatMap(container -> container.getEnvFrom().stream());
    }

    /** Hides every value that the Pods were given, except those of the variables named in {@code shown}. */
    public static Masking of(
            List<PodSpec> pods, Set<String> shown, Collection<Secret> secrets, Collection<ConfigMap> configMaps) {
        Masking masking = new Masking();
        pods.stream()
                .flatMap(Masking::containers)
                .flatMap(container -> container.getEnv().stream())
                .filter(variable -> variable.getValue() != null && !shown.contains(variable.getName()))
                .forEach(masking::addVariable);
        configMaps.forEach(configMap -> configMap.getData().forEach(masking::addSetting));
        secrets.stream().flatMap(secret -> secret.getData().values().stream()).forEach(masking::addSecretValue);
        return masking;
    }

    public static Masking ofValues(Collection<String> credentials) {
        Masking masking = new Masking();
        credentials.forEach(masking::add);
        return masking;
    }

    private void addVariable(EnvVar variable) {
        addSetting(variable.getName(), variable.getValue());
        // The kubelet turns $$ into $ before the script sees the value.
        addSetting(variable.getName(), variable.getValue().replace("$$", "$"));
    }

    private void addSecretValue(String encoded) {
        String value = new String(Base64.getDecoder().decode(encoded), UTF_8);
        add(encoded);
        addFile(value);
        addFile(INI_QUOTES.matcher(value).replaceAll("$1"));
    }

    /** A Secret may hold a whole configuration file, of which a tool prints one setting. */
    private void addFile(String text) {
        add(text);
        text.lines()
                .filter(line -> line.contains("="))
                .map(line -> line.split("=", 2))
                .forEach(setting -> addSetting(setting[0], setting[1].strip()));
    }

    private void addSetting(String name, String value) {
        if (value.length() >= DISTINCTIVE_LENGTH || suggestsCredential(name, value)) {
            add(value);
        }
    }

    // Each line is hidden by itself, since the tail of a log can begin in the middle of a value.
    private void add(String value) {
        value.lines().map(String::strip).filter(line -> !line.isEmpty()).forEach(values::add);
    }

    public String apply(String text) {
        String plain = Text.printable(text);
        // Everything is marked before anything is replaced, so that overlapping values are all hidden completely.
        BitSet hidden = new BitSet();
        for (String value : values) {
            for (int at = plain.indexOf(value); at >= 0; at = plain.indexOf(value, at + 1)) {
                if (value.length() >= DISTINCTIVE_LENGTH
                        || !(inWord(plain, at - 1) || inWord(plain, at + value.length()))) {
                    hidden.set(at, at + value.length());
                }
            }
        }
        for (Pattern form : List.of(PASSWORD_IN_URL, ASSIGNED_CREDENTIAL)) {
            form.matcher(plain).results().forEach(match -> hidden.set(match.end(1), match.end()));
        }
        StringBuilder masked = new StringBuilder();
        int from = 0;
        for (int start = hidden.nextSetBit(0); start >= 0; start = hidden.nextSetBit(from)) {
            masked.append(plain, from, start).append(MASK);
            from = hidden.nextClearBit(start);
        }
        return masked.append(plain, from, plain.length()).toString();
    }

    private static boolean inWord(String text, int index) {
        return index >= 0 && index < text.length() && Character.isLetterOrDigit(text.charAt(index));
    }
}
