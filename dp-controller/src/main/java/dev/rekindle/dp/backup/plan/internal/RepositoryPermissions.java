package dev.rekindle.dp.backup.plan.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.kube.model.Conditions;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import java.util.Optional;

/** Decides whether a user other than root can write to a repository's claim. */
public final class RepositoryPermissions {
    /** The condition of a BackupRepo whose check could write to a new volume only as root. */
    public static final String NEEDS_ROOT = "NeedsRoot";

    private RepositoryPermissions() {}

    /** The value of the annotation {@link Labels#NON_ROOT} for a new claim of the repository. */
    public static String ofNewClaim(BackupRepo repo) {
        return Boolean.toString(!Conditions.isMet(repo.status().conditions(), NEEDS_ROOT));
    }

    /**
     * A claim without the annotation is from release 77490fa, whose Jobs left folders that only root can write to. Those
     * are no obstacle on a volume that the kubelet gives to the Pod's group.
     *
     * @param claim empty if it has not been created yet
     * @param scriptsNeedRoot whether the Backup's own scripts will leave such folders
     */
    public static boolean needRoot(
            BackupRepo repo,
            Optional<PersistentVolumeClaim> claim,
            Optional<PersistentVolume> volume,
            boolean scriptsNeedRoot) {
        String open = claim.isEmpty()
                ? ofNewClaim(repo)
                : Meta.annotation(claim.get(), Labels.NON_ROOT).orElse("");
        if (open.equals("false")) {
            return true;
        }
        return volume.filter(RepositoryPermissions::takesFsGroup).isEmpty()
                && (scriptsNeedRoot || !open.equals("true"));
    }

    /**
     * This is the kubelet's default rule for CSI drivers. It excludes hostPath and NFS. A local volume does not count,
     * since it is given to the group only while no other Pod has it mounted.
     */
    private static boolean takesFsGroup(PersistentVolume volume) {
        PersistentVolumeSpec spec = volume.getSpec();
        return spec.getCsi() != null
                && !requireNonNullElse(spec.getCsi().getFsType(), "").isEmpty()
                && spec.getAccessModes().stream().anyMatch(mode -> mode.startsWith("ReadWriteOnce"));
    }
}
