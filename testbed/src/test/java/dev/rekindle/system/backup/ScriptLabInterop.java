package dev.rekindle.system.backup;

import dev.rekindle.system.rig.Host;
import dev.rekindle.testbed.cluster.NativeCluster;

/** The same tests, with the real datasafed. */
class ScriptLabInterop extends ScriptLabNodeIT {
    @Override
    String datasafed() {
        return Host.datasafed((NativeCluster) rig.shared.cluster, "localhost/datasafed:real");
    }
}
