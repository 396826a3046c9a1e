package dev.rekindle.kube.control;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;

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

    /**
     * Reads the child of that name. The result is empty if the name is free, and a refusal if another owner's object
     * has the name.
     */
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
        return pass.api()
                .create(kind, child)
                .map(Verdict::go)
                // If the child itself has filled a quota, the API server answers 403 before it finds the name taken.
                .onFailure(ApiException.withCode(403, 409))
                .recoverWithUni(conflict ->
                        namesake(pass, kind, child, conflict).map(existing -> adopt(kind, existing, ours, taken)))
                .onFailure(ApiException.withCode(400, 422))
                .recoverWithItem(invalid -> rejected(kind, child, invalid));
    }

    /** Reads the object that has the child's name. If there is none, or it cannot be read, the conflict stands. */
    private static <T extends HasMetadata> Uni<T> namesake(Pass pass, Kind<T> kind, T child, Throwable conflict) {
        return pass.fresh(kind, ObjectKey.of(child))
                .map(Optional::orElseThrow)
                .onFailure()
                .transform(absent -> conflict);
    }

    private static <T extends HasMetadata> Verdict<T> rejected(Kind<T> kind, T child, Throwable answer) {
        return refuse(
                Reason.Rejected,
                "The API server rejects %s %s. Correct the field that it names, then create the request again. %s"
                        .formatted(kind.name(), ObjectKey.of(child), Text.describe(answer)));
    }
}
