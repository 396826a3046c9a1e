package dev.rekindle.kube.control;

import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Channel;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Whether this replica may write. The right runs out by itself, so a replica that cannot renew it stops in time. Safe
 * from any thread.
 */
public final class Leadership {
    private final List<Runnable> onElection = new CopyOnWriteArrayList<>();
    private final boolean contested;
    private volatile long validUntil = System.nanoTime();

    private Leadership(boolean contested) {
        this.contested = contested;
    }

    /** For an operator that has no other replica. */
    public static Leadership uncontested() {
        return new Leadership(false);
    }

    /** Not held until an {@link Election} grants it. */
    public static Leadership contested() {
        return new Leadership(true);
    }

    public boolean held() {
        return !contested || System.nanoTime() - validUntil < 0;
    }

    void whenElected(Runnable listener) {
        onElection.add(listener);
    }

    /** Grants the right to write until {@link System#nanoTime} reaches that value. */
    void grant(long until) {
        boolean before = held();
        validUntil = until;
        if (!before && held()) {
            onElection.forEach(Runnable::run);
        }
    }

    void revoke() {
        validUntil = System.nanoTime();
    }

    /**
     * Fails every write that a pass under way would make after the right has run out. Reviews store nothing, and pass.
     */
    public Channel fence(Channel next) {
        return new Channel() {
            @Override
            public Uni<String> send(String method, String path, @Nullable Object body) {
                boolean harmless = method.equals("GET")
                        || path.startsWith("apis/authentication.k8s.io/")
                        || path.startsWith("apis/authorization.k8s.io/");
                return Uni.createFrom()
                        .deferred(() -> harmless || held() ? next.send(method, path, body) : fenced(method, path));
            }

            @Override
            public Uni<Void> stream(String path, Consumer<String> onLine) {
                return next.stream(path, onLine);
            }
        };
    }

    private static Uni<String> fenced(String method, String path) {
        return Uni.createFrom().failure(ApiException.answering(method, path, 409, "this replica does not lead"));
    }
}
