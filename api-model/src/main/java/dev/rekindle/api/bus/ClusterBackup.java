package dev.rekindle.api.bus;

import io.fabric8.kubernetes.api.model.VolumeMount;
import java.util.List;

/**
 * As much of a Backup and its chain as a new Cluster needs. A text that the Backup lacks is empty.
 *
 * @param snapshot the old Cluster, as JSON
 * @param accounts the encrypted passwords, as JSON
 * @param part the name of the component or sharding that was backed up
 * @param volumes those that the chain fills; none for a logical Backup
 * @param loads whether the chain has postReady steps
 * @param mounts the target Pod's volumes that such a step sees
 */
public record ClusterBackup(
        String uid,
        String snapshot,
        String accounts,
        String part,
        List<Target> targets,
        List<String> volumes,
        boolean loads,
        List<VolumeMount> mounts) {

    /** A source target of the Backup, with the component by which its Pods were selected. */
    public record Target(String name, String component, boolean copyPerPod) {}

    @Override
    public String toString() {
        return "Backup " + uid;
    }
}
