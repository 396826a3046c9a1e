package dev.rekindle.kube.model;

import dev.rekindle.api.Labels;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** Questions about any object's metadata. */
public final class Meta {
    private Meta() {}

    public static String name(HasMetadata object) {
        return object.getMetadata().getName();
    }

    public static String uid(HasMetadata object) {
        return object.getMetadata().getUid();
    }

    public static boolean terminating(HasMetadata object) {
        return object.getMetadata().getDeletionTimestamp() != null;
    }

    /** Whether an object has ended or is being deleted, and its clean-up is done, so that Rekindle has removed its finalizer. */
    public static boolean settled(HasMetadata object, boolean ended) {
        return !object.hasFinalizer(Labels.FINALIZER) && (ended || terminating(object));
    }

    public static Instant created(HasMetadata object) {
        return Instant.parse(object.getMetadata().getCreationTimestamp());
    }

    /** Adds seconds to a time, but at most a century. A spec can hold a number that would overflow an Instant. */
    public static Instant after(Instant start, long seconds) {
        return start.plusSeconds(Math.min(seconds, Duration.ofDays(36_500).toSeconds()));
    }

    /** Whether two times are less than the span apart. Either may be the earlier, since they may come from different clocks. */
    public static boolean within(Duration span, Instant one, Instant other) {
        return Duration.between(one, other).abs().compareTo(span) < 0;
    }

    public static Optional<String> label(HasMetadata object, String key) {
        return Optional.ofNullable(object.getMetadata().getLabels().get(key));
    }

    public static boolean hasLabel(HasMetadata object, String key, String value) {
        return label(object, key).filter(value::equals).isPresent();
    }

    public static Optional<String> annotation(HasMetadata object, String key) {
        return Optional.ofNullable(object.getMetadata().getAnnotations().get(key));
    }

    public static Optional<OwnerReference> controller(HasMetadata object) {
        return object.getMetadata().getOwnerReferences().stream()
                .filter(owner -> Boolean.TRUE.equals(owner.getController()))
                .findFirst();
    }

    public static boolean controlledBy(HasMetadata object, String uid) {
        return controller(object).filter(owner -> owner.getUid().equals(uid)).isPresent();
    }

    /** The metadata for a new object in its owner's namespace, with that owner as its controller. */
    public static ObjectMeta childOf(HasMetadata owner, String name, Map<String, String> labels) {
        return new ObjectMetaBuilder()
                .withName(name)
                .withNamespace(owner.getMetadata().getNamespace())
                .withLabels(labels)
                .addNewOwnerReference()
                .withApiVersion(owner.getApiVersion())
                .withKind(owner.getKind())
                .withName(name(owner))
                .withUid(uid(owner))
                .withController(true)
                .endOwnerReference()
                .build();
    }

    public static ObjectReference reference(HasMetadata object) {
        return new ObjectReferenceBuilder()
                .withApiVersion(object.getApiVersion())
                .withKind(object.getKind())
                .withNamespace(object.getMetadata().getNamespace())
                .withName(name(object))
                .withUid(uid(object))
                .build();
    }
}
