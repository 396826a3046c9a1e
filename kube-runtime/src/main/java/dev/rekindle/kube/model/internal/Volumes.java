package dev.rekindle.kube.model.internal;

import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeBuilder;

/** The volumes that Jobs mount. */
public final class Volumes {
    private Volumes() {}

    public static Volume ofClaim(String name, String claim) {
        return new VolumeBuilder()
                .withName(name)
                .withNewPersistentVolumeClaim(claim, null)
                .build();
    }

    public static Volume ofSecret(String name, String secret) {
        return new VolumeBuilder()
                .withName(name)
                .withNewSecret()
                .withSecretName(secret)
                .endSecret()
                .build();
    }

    /** A volume with one file, which holds the value of one of the Pod's own annotations. */
    public static Volume ofAnnotation(String name, String file, String annotation) {
        return new VolumeBuilder()
                .withName(name)
                .withNewDownwardAPI()
                .addNewItem()
                .withPath(file)
                .withNewFieldRef("v1", "metadata.annotations['" + annotation + "']")
                .endItem()
                .endDownwardAPI()
                .build();
    }

    public static Volume emptyDir(String name) {
        return new VolumeBuilder()
                .withName(name)
                .withNewEmptyDir()
                .endEmptyDir()
                .build();
    }
}
