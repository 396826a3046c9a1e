package dev.rekindle.system.backup;

import dev.rekindle.system.rig.Host;
import org.junit.jupiter.api.BeforeEach;

/** The same tests, with the real datasafed. */
class ArchiverInterop extends ArchiverNodeIT {

    @BeforeEach
    void useTheRealDatasafed() {
        Host.useTheRealDatasafed(rig);
    }
}
