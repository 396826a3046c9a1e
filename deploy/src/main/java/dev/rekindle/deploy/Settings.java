package dev.rekindle.deploy;

import dev.rekindle.api.Buildable;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.ops.AccountKey;
import java.time.Clock;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;

/**
 * The settings of one operator.
 *
 * @param namespaces the namespaces to serve, or empty for all
 * @param httpAuth whether the dashboard asks for a token even on loopback
 * @param home the operator's own namespace
 * @param lease the name of a Lease in that namespace. If it is given, only the replica that holds the Lease writes
 * @param httpPort 0 for any free port, as with {@code probePort}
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

    /** Settings that listen on free loopback ports. */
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

    /**
     * The namespace for the Jobs that check repositories. The operator must serve it, or would never see those Jobs
     * end.
     */
    String workplace() {
        return namespaces.isEmpty() || namespaces.contains(home) ? home : Collections.min(namespaces);
    }
}
