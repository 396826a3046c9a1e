package dev.rekindle.kube;

import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries calls to the API server. Channels wrap one another to add throttling, metrics or a dry run. */
public interface Channel {

    /** Gives the body of a successful answer. Any other answer fails with {@link ApiException}. */
    @CheckReturnValue
    Uni<String> send(String method, String path, @Nullable Object body);

    /** Hands over each line of a streamed answer. Completes when the server ends it; cancelling closes it. */
    @CheckReturnValue
    Uni<Void> stream(String path, Consumer<String> onLine);
}
