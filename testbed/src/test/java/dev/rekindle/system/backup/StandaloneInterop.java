package dev.rekindle.system.backup;

import dev.rekindle.system.rig.Host;
import org.junit.jupiter.api.BeforeEach;

/** The standalone round trips again, with the real datasafed. */
class StandaloneInterop extends StandaloneNodeIT {
    static {
        // The real tool tries a store that is down for about three minutes.
        System.getProperties().putIfAbsent("rekindle.patience", "420");
    }

    @BeforeEach
    void useTheRealDatasafed() {
        Host.useTheRealDatasafed(rig);
    }
}
