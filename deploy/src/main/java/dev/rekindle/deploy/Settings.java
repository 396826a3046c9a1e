package dev.rekindle.deploy;

import dev.rekindle.dispatch.render.JobImages;
import java.util.Set;

/**
 * How one operator runs.
 *
 * @param namespaces empty for all
 * @param httpPort 0 for any free one, like {@code probePort}
 */
public record Settings(
        boolean standalone,
        Set<String> namespaces,
        JobImages images,
        String httpAddress,
        int httpPort,
        String probeAddress,
        int probePort) {}
