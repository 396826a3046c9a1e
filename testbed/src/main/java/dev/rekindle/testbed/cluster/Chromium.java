package dev.rekindle.testbed.cluster;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The browser that the dashboard's tests drive. */
public record Chromium(Path browser, Path driver) {

    /**
     * Finds Debian's Chromium, and installs it if necessary when run as root. On other systems the result is empty, and
     * Selenium finds or fetches Chrome by itself.
     */
    public static Optional<Chromium> ofThisMachine() {
        if (find().isEmpty() && Toolbox.canInstall()) {
            Toolbox.installDebian(List.of("chromium", "chromium-driver", "fonts-dejavu-core"));
        }
        return find();
    }

    private static Optional<Chromium> find() {
        return Programs.find("chromium")
                .flatMap(browser -> Programs.find("chromedriver").map(driver -> new Chromium(browser, driver)));
    }
}
