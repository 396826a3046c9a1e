package dev.rekindle.deploy;

import dev.rekindle.api.Buildable;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.ops.AccountKey;
import java.time.Clock;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;

/**
 * How one operator runs.
 *
 * @param namespaces empty for all
 * @param httpAuth asks for a token even on loopback
 * @param home the operator's own namespace
 * @param lease if given, only the replica that holds the Lease of this name there writes
 * @param httpPort 0 for any free one, like {@code probePort}
 */
@Buildable
public record Settings(
        boolean standalone,
        Set<String> namespaces,
        JobImages images,
        String httpAddress,
        int httpPort,
        boolean httpAuth,
        String probeAddress,
        int probePort,
        Optional<AccountKey> accountKey,
        String home,
        Optional<String> lease,
        Clock clock)
        implements SettingsBuilder.With {

    /** On free loopback ports. */
    public static Settings local(boolean standalone, Set<String> namespaces, JobImages images, boolean httpAuth) {
        return new Settings(
                standalone,
                namespaces,
                images,
                "127.0.0.1",
                0,
                httpAuth,
                "127.0.0.1",
                0,
                Optional.empty(),
                "default",
                Optional.empty(),
                Clock.systemUTC());
    }

    /** Where repositories are checked. It must be served, or the checks would not be seen to end. */
    String workplace() {
        return namespaces.isEmpty() || namespaces.contains(home) ? home : Collections.min(namespaces);
    }
}
