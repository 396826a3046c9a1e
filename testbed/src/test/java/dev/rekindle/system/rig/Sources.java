package dev.rekindle.system.rig;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.restore.Fill;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.testbed.Space;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The BackupSources of one namespace, and claims that name them. */
public record Sources(Space space) {
    public static String naming(String source) {
        return "dataSourceRef: {apiGroup: rekindle.dev, kind: BackupSource, name: %s}".formatted(source);
    }

    /** The spec of a claim with these further fields. */
    public static String volume(String fields) {
        return "{" + fields + ", " + ApiRig.VOLUME.substring(1);
    }

    /** Creates a class that is named after the namespace and the suffix, and gives its name. */
    public String storageClass(String suffix, String fields) {
        String name = space.name() + "-" + suffix;
        space.apply("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, %s}"
                .formatted(name, fields));
        return name;
    }

    /** The manual's class for local-path, in front of the cluster's default class. */
    public String stagedClass() {
        String behind = space.list(Kind.STORAGE_CLASS).stream()
                .filter(found -> Meta.annotation(found, "storageclass.kubernetes.io/is-default-class")
                        .isPresent())
                .map(Meta::name)
                .findFirst()
                .orElseThrow();
        space.apply(Rig.example("staged-class.yaml")
                .replace("local-path-restored", "'%{namespace}'")
                .replace("local-path", behind));
        return space.name();
    }

    public void apply(String name, String spec) {
        space.apply("{apiVersion: rekindle.dev/v1alpha1, kind: BackupSource, metadata: {name: %s}, spec: {%s}}"
                .formatted(name, spec));
    }

    public void claim(String metadata, String fields) {
        space.apply("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {%s}, spec: %s}"
                .formatted(metadata, volume(fields)));
    }

    /** Waits until the entry of a Pod or a lone claim has the reason and the words. */
    public Fill await(String source, String pod, Reason reason, String... words) {
        Predicate<Fill> wanted = fill -> fill.pod().equals(pod)
                && fill.reason().equals(reason.name())
                && Stream.of(words).allMatch(fill.message()::contains);
        return space
                .await(
                        Kind.BACKUP_SOURCE,
                        source,
                        found -> found.status().fills().stream().anyMatch(wanted))
                .status()
                .fills()
                .stream()
                .filter(wanted)
                .findFirst()
                .orElseThrow();
    }

    public boolean isBound(String claim) {
        return Claims.bound(space.get(Kind.CLAIM, claim));
    }
}
