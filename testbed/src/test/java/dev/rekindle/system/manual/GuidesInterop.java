package dev.rekindle.system.manual;

import dev.rekindle.system.rig.Host;
import org.junit.jupiter.api.BeforeEach;

/** The guides again, with the real datasafed. The output on their pages comes from this run. */
class GuidesInterop extends GuidesNodeIT {

    @BeforeEach
    void useTheRealDatasafed() {
        Host.useTheRealDatasafed(rig);
    }
}
