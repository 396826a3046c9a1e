package dev.rekindle.kube.control;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Optional;
import java.util.function.Predicate;

/** Creates objects under deterministic names, so that a repeated pass meets its own work instead of doubling it. */
public final class Children {
    private Children() {}

    /** Creates the child, or adopts the one that its controller owner already has. */
    @CheckReturnValue
    public static <T extends HasMetadata> Uni<Verdict<T>> ensure(Pass pass, Kind<T> kind, T child) {
        String ownerUid = Meta.controller(child).orElseThrow().getUid();
        return ensure(pass, kind, child, existing -> Meta.controlledBy(existing, ownerUid), Reason.NameTaken);
    }

    /** The child of that name if the owner has it, or nothing if the name is free. */
    @CheckReturnValue
    public static <T extends HasMetadata> Uni<Optional<Verdict<T>>> existing(
            Pass pass, Kind<T> kind, String name, String ownerUid) {
        return pass.fresh(kind, name)
                .map(found -> found.map(
                        child -> adopt(kind, child, other -> Meta.controlledBy(other, ownerUid), Reason.NameTaken)));
    }

    private static <T extends HasMetadata> Verdict<T> adopt(Kind<T> kind, T existing, Predicate<T> ours, Reason taken) {
        return ours.test(existing) ? go(existing) : taken(kind, existing, taken);
    }

    /** The refusal to use somebody else's object. */
    public static <T extends HasMetadata> Verdict<T> taken(Kind<T> kind, T existing, Reason reason) {
        return refuse(
                reason,
                "%s %s already exists, and was not created for this request. Remove it if nothing needs it, then create the request again."
                        .formatted(kind.name(), ObjectKey.of(existing)));
    }

    /** Creates the child, or adopts an existing one that passes the test. Any other is refused for the given reason. */
    @CheckReturnValue
    public static <T extends HasMetadata> Uni<Verdict<T>> ensure(
            Pass pass, Kind<T> kind, T child, Predicate<T> ours, Reason taken) {
        String what = kind.name() + " " + ObjectKey.of(child);
        return pass.api()
                .create(kind, child)
                .map(Verdict::go)
                // A quota that the child itself has filled answers before the name is found to be taken.
                .onFailure(ApiException.withCode(403, 409))
                .recoverWithUni(conflict -> pass.fresh(kind, ObjectKey.of(child))
                        .onFailure()
                        .transform(unreadable -> conflict)
                        .chain(found -> found.map(existing -> just(adopt(kind, existing, ours, taken)))
                                .orElseGet(() -> Uni.createFrom().failure(conflict))))
                .onFailure(ApiException.withCode(400, 422))
                .recoverWithItem(invalid -> refuse(
                        Reason.Rejected,
                        "The API server rejects %s. Correct the field that it names, then create the request again. %s"
                                .formatted(what, Text.describe(invalid))));
    }
}
