package dev.rekindle.system.backup;

import dev.rekindle.system.rig.Host;
import dev.rekindle.system.rig.NodeRig;
import dev.rekindle.testbed.cluster.NativeCluster;

/** The same, with the real datasafed and an encrypted repository. */
class LostKubernetesInterop extends LostKubernetesOwnClusterIT {

    @Override
    String datasafed(NodeRig rig) {
        return Host.datasafed((NativeCluster) rig.shared.cluster, "localhost/datasafed:real");
    }

    @Override
    String policySettings() {
        return "{encryptionConfig: {passPhraseSecretKeyRef: {name: key, key: phrase}}}";
    }
}
