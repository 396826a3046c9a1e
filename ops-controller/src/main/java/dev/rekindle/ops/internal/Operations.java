package dev.rekindle.ops.internal;

import dev.rekindle.api.Json;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsSpec;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import dev.rekindle.ops.internal.clusterrestore.ClusterRestoreOperation;
import dev.rekindle.ops.internal.rollback.RollbackOperation;
import dev.rekindle.ops.internal.scaleout.ScaleOutOperation;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The types of OpsRequest that Rekindle serves, and the rules that hold for all of them. */
public final class Operations {
    /** A new type is registered here. */
    private static final List<Operation> ALL =
            List.of(new ScaleOutOperation(), new ClusterRestoreOperation(), new RollbackOperation());

    /** The spec fields of the types that only KubeBlocks serves. */
    private static final List<String> KUBEBLOCKS_FIELDS = List.of(
            "backup",
            "custom",
            "expose",
            "rebuildFrom",
            "reconfigures",
            "restart",
            "start",
            "stop",
            "switchover",
            "upgrade",
            "verticalScaling",
            "volumeExpansion");

    private static final String DEPENDS_ON = "operations.kubeblocks.io/dependent-on-successful-ops";

    private Operations() {}

    /** Gives the request's operation, or refuses a type that Rekindle does not serve. */
    public static Verdict<Operation> of(OpsRequest request) {
        String type = request.getSpec().type();
        return named(type).map(Verdict::go).orElseGet(() -> new Verdict.Refuse<>(unknownType(type)));
    }

    /** Gives the request's operation, or refuses a request that is wrong whatever the cluster holds. */
    public static Verdict<Operation> validate(OpsRequest request) {
        OpsSpec spec = request.getSpec();
        return of(request)
                .check(operation -> unsupportedOrdering(request))
                .check(operation -> fieldOfAnotherType(spec, operation))
                .check(operation -> operation.validate(spec));
    }

    /** Describes any request, even one of a type that Rekindle does not serve. */
    public static Operation.Description describe(OpsRequest request) {
        return named(request.getSpec().type())
                .map(operation -> operation.describe(request))
                .orElseGet(() -> Operation.Description.sourceOnly(request));
    }

    /** Gives a type in plain words. A type that Rekindle does not serve is given as it is. */
    public static String titleOf(String type) {
        return named(type).map(Operation::title).orElse(type);
    }

    static Optional<Operation> named(String type) {
        return ALL.stream().filter(operation -> operation.type().equals(type)).findFirst();
    }

    /** The refusal of something that KubeBlocks' own OpsRequest can do. */
    public static Problem leftToKubeBlocks(String what) {
        return Reason.UnsupportedField.because(
                what + " Use KubeBlocks' own OpsRequest (operations.kubeblocks.io) for that.");
    }

    private static Problem unknownType(String type) {
        String served = Text.list(ALL.stream().map(Operation::type).toList());
        return leftToKubeBlocks("Rekindle serves the types %s, not %s.".formatted(served, type));
    }

    private static Optional<Problem> unsupportedOrdering(OpsRequest request) {
        if (Meta.annotation(request, DEPENDS_ON).isPresent()) {
            return Optional.of(Reason.UnsupportedField.because("Annotation " + DEPENDS_ON
                    + " is not honoured. Remove it, and create the request once the others have succeeded."));
        }
        if (Boolean.TRUE.equals(request.getSpec().force())
                && Boolean.FALSE.equals(request.getSpec().enqueueOnForce())) {
            return Optional.of(
                    Reason.UnsupportedField.because(
                            "enqueueOnForce is false, but two scale-outs at once would fill the same claims, so none skips the queue. Remove the field."));
        }
        return Optional.empty();
    }

    private static Optional<Problem> fieldOfAnotherType(OpsSpec spec, Operation own) {
        JsonNode fields = Json.MAPPER.valueToTree(spec);
        return Stream.concat(KUBEBLOCKS_FIELDS.stream(), ALL.stream().map(Operation::specField))
                .filter(field -> !field.equals(own.specField()) && fields.hasNonNull(field))
                .findFirst()
                .map(field -> leftToKubeBlocks("spec." + field + " belongs to another type of request."));
    }
}
