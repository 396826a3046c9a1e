package dev.rekindle.testbed.cluster;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Prometheus' tool for testing rules. It comes from Debian, since conda-forge's Prometheus lacks it. */
public final class Promtool {

    private Promtool() {}

    /** Finds the tool, and installs it if necessary when run as root on Debian. */
    public static Optional<Path> ofThisMachine() {
        if (Programs.find("promtool").isEmpty() && Toolbox.canInstall()) {
            Toolbox.installDebian(List.of("prometheus"));
        }
        return Programs.find("promtool");
    }
}
