package dev.rekindle.kube.watch;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Kind;

/** Something that can change: one object, all of a kind in a namespace, or those with a tag. */
public record Topic(Kind<?> kind, String namespace, String tag) {
    public static Topic object(Kind<?> kind, ObjectKey key) {
        return new Topic(kind, key.namespace(), "name:" + key.name());
    }

    public static Topic anyIn(Kind<?> kind, String namespace) {
        return new Topic(kind, namespace, "*");
    }

    /** Whether the tag is one whose objects are found together, whatever their namespaces. Its namespace is empty. */
    static boolean spansNamespaces(String tag) {
        return tag.startsWith("everywhere:");
    }
}
