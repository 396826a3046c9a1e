package dev.rekindle.kube.control;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** When an object needs another pass. A change of anything that the pass read brings one in either case. */
public sealed interface Next {
    Next ON_CHANGE = new OnChange();

    record OnChange() implements Next {}

    record After(Duration delay) implements Next {}

    static Next atLatest(Optional<Instant> deadline, Instant now) {
        return deadline.<Next>map(at -> new After(Duration.between(now, at))).orElse(ON_CHANGE);
    }
}
