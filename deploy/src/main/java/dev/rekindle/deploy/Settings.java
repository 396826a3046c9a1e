package dev.rekindle.deploy;

import dev.rekindle.api.Buildable;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.dispatch.render.JobImages;
import dev.rekindle.ops.AccountKey;
import java.util.Optional;
import java.util.Set;

/**
 * How one operator runs.
 *
 * @param namespaces empty for all
 * @param httpAuth asks for a token even on loopback
 * @param lease if given, only the replica that holds this Lease runs the controllers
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
        Optional<ObjectKey> lease)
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
                Optional.empty());
    }
}
