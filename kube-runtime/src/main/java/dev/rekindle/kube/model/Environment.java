package dev.rekindle.kube.model;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.EnvReceipt;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.EnvVarBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A container's variables, built up in layers. Order is never changed, because a value may refer to an earlier
 * variable as {@code $(NAME)}.
 */
public final class Environment {
    private static final int RECEIPT_VALUE_LENGTH = 512;
    private static final Pattern REFERENCE = Pattern.compile("\\$\\(([^()]+)\\)");

    /** Where a variable came from. Rekindle computes the first four layers itself, so a receipt shows their values. */
    public enum Layer {
        PLAN("plan"),
        VERIFIED("verified"),
        REPOSITORY("repository"),
        CONNECTION("connection"),
        ACTION_SET("ActionSet"),
        METHOD("backup method"),
        PARAMETERS("parameters"),
        RESTORE("Restore"),
        POD("target Pod"),
        POD_IMPORT("target Pod envFrom");

        private final String label;

        Layer(String label) {
            this.label = label;
        }

        private boolean computed() {
            return this == PLAN || this == VERIFIED || this == REPOSITORY || this == CONNECTION;
        }
    }

    private record Entry(EnvVar variable, Layer layer) {
        String name() {
            return variable.getName();
        }

        Optional<String> literal() {
            return variable.getValueFrom() == null
                    ? Optional.of(requireNonNullElse(variable.getValue(), ""))
                    : Optional.empty();
        }

        EnvReceipt receipt() {
            String value = shownValue()
                    .map(shown -> Text.shorten(shown, RECEIPT_VALUE_LENGTH))
                    .orElse(null);
            return new EnvReceipt(name(), value, layer.label, null);
        }

        /** The value, if a receipt may show it. A value from a Restore, a parameter or the target Pod may be a credential. */
        Optional<String> shownValue() {
            boolean authored = layer == Layer.ACTION_SET || layer == Layer.METHOD;
            return layer.computed()
                    ? literal().map(value -> value.replace("$$", "$"))
                    : literal().filter(value -> authored && !Masking.suggestsCredential(name(), value));
        }
    }

    private final List<Entry> entries = new ArrayList<>();
    private final List<EnvReceipt> dropped = new ArrayList<>();

    /** A variable that reaches the script exactly as given. */
    public static EnvVar literal(String name, String value) {
        return new EnvVar(name, Jobs.literal(value), null);
    }

    public static EnvVar fromSecret(String name, String secret, String key) {
        return new EnvVarBuilder()
                .withName(name)
                .withNewValueFrom()
                .withNewSecretKeyRef(key, secret, null)
                .endValueFrom()
                .build();
    }

    /** Adds variables at the end. If two variables have the same name, the kubelet keeps the later one. */
    public void append(Layer layer, List<EnvVar> variables) {
        variables.forEach(variable -> entries.add(new Entry(variable, layer)));
    }

    /** Adds variables at the start, where every other variable can refer to them. */
    public void prepend(Layer layer, List<EnvVar> variables) {
        entries.addAll(
                0,
                variables.stream().map(variable -> new Entry(variable, layer)).toList());
    }

    /** Puts each variable in the place of the last one of the same name, or at the end if there is none. */
    public void merge(Layer layer, List<EnvVar> variables) {
        for (EnvVar variable : variables) {
            int last = lastIndexOf(variable.getName());
            if (last < 0) {
                entries.add(new Entry(variable, layer));
            } else {
                entries.set(last, new Entry(variable, layer));
            }
        }
    }

    /** Returns a layer's variables without the forbidden ones, which the receipt will list as dropped. */
    public List<EnvVar> admit(Layer layer, List<EnvVar> variables, Predicate<String> forbidden) {
        variables.stream().map(EnvVar::getName).filter(forbidden).forEach(name -> noteDropped(layer, name));
        return variables.stream()
                .filter(variable -> !forbidden.test(variable.getName()))
                .toList();
    }

    /** Removes variables, whichever layer they came from. */
    public void strip(Predicate<String> forbidden) {
        entries.stream()
                .filter(entry -> forbidden.test(entry.name()))
                .forEach(entry -> noteDropped(entry.layer(), entry.name()));
        entries.removeIf(entry -> forbidden.test(entry.name()));
    }

    public void noteDropped(Layer layer, String name) {
        dropped.add(new EnvReceipt(name, null, layer.label, true));
    }

    public boolean has(String name) {
        return lastIndexOf(name) >= 0;
    }

    public List<EnvVar> variables() {
        return entries.stream().map(Entry::variable).toList();
    }

    /** The variables that the script sees, in order, and then the dropped ones. Values that may be secret are left out. */
    public List<EnvReceipt> receipt() {
        Stream<EnvReceipt> effective = IntStream.range(0, entries.size())
                .filter(index -> lastIndexOf(entries.get(index).name()) == index)
                .mapToObj(entries::get)
                .map(Entry::receipt);
        return Stream.concat(effective, dropped.stream().distinct()).toList();
    }

    /** Fills in the {@code $(NAME)} references of an image name from literal values. The kubelet does not expand an image name. */
    public Verdict<String> image(String template) {
        String image = REFERENCE.matcher(template).replaceAll(this::replacement);
        return image.contains("$(")
                ? refuse(
                        Reason.InvalidSpec,
                        "The ActionSet's image %s refers to a variable that has no literal value. Set it in the ActionSet, the backup method or spec.env."
                                .formatted(template))
                : go(image);
    }

    private String replacement(MatchResult reference) {
        int last = lastIndexOf(reference.group(1));
        Optional<String> value = last < 0 ? Optional.empty() : entries.get(last).literal();
        return Matcher.quoteReplacement(value.orElse(reference.group()));
    }

    private int lastIndexOf(String name) {
        int index = entries.size() - 1;
        while (index >= 0 && !entries.get(index).name().equals(name)) {
            index--;
        }
        return index;
    }
}
