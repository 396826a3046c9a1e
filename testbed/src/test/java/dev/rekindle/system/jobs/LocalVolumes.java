package dev.rekindle.system.jobs;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.system.rig.ShippedBackups;
import dev.rekindle.testbed.Space;

/** Volumes of type local, in a StorageClass that is named after the namespace. Each binds where its first Pod runs. */
record LocalVolumes(Space space) {
    /** Adds a volume that can be reached from the nodes that have the label. */
    void add(String name, String path, String label, String value) {
        space.apply("""
                {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: '%%{namespace}'},
                 provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
                ---
                {apiVersion: v1, kind: PersistentVolume, metadata: {name: '%%{namespace}-%s'}, spec: {
                 storageClassName: '%%{namespace}', capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], local: {path: %s},
                 nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: ['%s']}]}]}}}}""".formatted(name, path, label, value));
    }

    /** Adds volumes on the real node. Like new file systems, they belong to root, and only root can write to them. */
    static void onTheNode(NodeRig rig, int count) {
        String parent = "/var/lib/" + rig.space.name();
        rig.other.apply("""
                {apiVersion: v1, kind: Pod, metadata: {name: format}, spec: {restartPolicy: Never,
                 volumes: [{name: v, hostPath: {path: %s, type: DirectoryOrCreate}}],
                 containers: [{name: shell, %s, volumeMounts: [{name: v, mountPath: /disks}]}]}}""".formatted(parent, rig.script("cd /disks; seq %d | xargs mkdir -m 755".formatted(count))));
        String node = rig.other.await(Kind.POD, "format", Pods::ended).getSpec().getNodeName();
        for (int number = 1; number <= count; number++) {
            new LocalVolumes(rig.space).add("disk-" + number, parent + "/" + number, "kubernetes.io/hostname", node);
        }
    }

    /** The prepareDataConfig for one claim of this class. */
    static String claim(String name) {
        return ShippedBackups.claim(name).replace("accessModes:", "storageClassName: '%{namespace}', accessModes:");
    }
}
