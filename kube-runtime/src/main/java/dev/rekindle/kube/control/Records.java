package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.control.internal.FailureReports;
import dev.rekindle.kube.model.Conditions;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.CustomResource;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** The writes by which a controller keeps the status and the finalizer of its own objects. */
public final class Records {

    private static final Pattern LONG_NUMBER = Pattern.compile("\\d{4,}");

    private Records() {}

    /** Writes the status only if it differs, and gives the object as it then is. */
    @CheckReturnValue
    public static <S, T extends CustomResource<?, S>> Uni<T> saveStatus(Pass pass, Kind<T> kind, T object, S status) {
        return status.equals(object.getStatus()) ? just(object) : pass.api().replaceStatus(kind, object, status);
    }

    public static boolean hasFinalizer(HasMetadata object) {
        return object.getMetadata().getFinalizers().contains(Labels.FINALIZER);
    }

    @CheckReturnValue
    public static <T extends HasMetadata> Uni<T> addFinalizer(Pass pass, Kind<T> kind, T object) {
        return hasFinalizer(object)
                ? just(object)
                : setFinalizers(
                        pass,
                        kind,
                        object,
                        Stream.concat(object.getMetadata().getFinalizers().stream(), Stream.of(Labels.FINALIZER)));
    }

    @CheckReturnValue
    public static <T extends HasMetadata> Uni<T> removeFinalizer(Pass pass, Kind<T> kind, T object) {
        return hasFinalizer(object)
                ? setFinalizers(
                        pass,
                        kind,
                        object,
                        object.getMetadata().getFinalizers().stream().filter(name -> !name.equals(Labels.FINALIZER)))
                : just(object);
    }

    private static <T extends HasMetadata> Uni<T> setFinalizers(
            Pass pass, Kind<T> kind, T object, Stream<String> finalizers) {
        return pass.api().patch(kind, object, Map.of("metadata", Map.of("finalizers", finalizers.toList())));
    }

    /**
     * Shows a failed pass on the object, so that retrying is no silent wait. It works on the untyped object, since the
     * failure may be that the typed one cannot be decoded.
     *
     * @param ended whether a phase is final; the Ready condition then holds the result, and stays
     */
    @CheckReturnValue
    public static Uni<Void> showFailure(Pass pass, Kind<?> kind, Throwable failure, Predicate<String> ended) {
        if (ApiException.withCode(409).test(failure)) {
            return done();
        }
        Problem problem = FailureReports.problem(failure);
        return pass.api()
                .get(kind.untyped(), pass.waiter().key())
                .chain(found -> found.map(object -> showProblem(pass, kind, object, problem, ended))
                        .orElseGet(Async::done))
                // The pass is tried again anyway. The log should show the pass's failure, and not the failure to report
                // it.
                .onFailure()
                .recoverWithNull();
    }

    private static Uni<Void> showProblem(
            Pass pass, Kind<?> kind, GenericKubernetesResource object, Problem problem, Predicate<String> ended) {
        ObjectNode status = Json.MAPPER.valueToTree(
                requireNonNullElse(object.getAdditionalProperties().get("status"), Map.of("phase", "Pending")));
        List<Condition> before = status.path("conditions")
                .valueStream()
                .map(condition -> Json.convert(condition, Condition.class))
                .toList();
        String type = ended.test(status.path("phase").asString("Pending")) ? Conditions.CLEANED_UP : Conditions.READY;

        if (Conditions.find(before, type)
                .filter(shown -> sameNews(shown.getMessage(), problem.message()))
                .isPresent()) {
            return done();
        }
        List<Condition> after = new Conditions(before, object, pass.now())
                .blocked(type, problem)
                .list();
        return after.equals(before)
                ? done()
                : pass.api()
                        .replaceStatus(kind.untyped(), object, status.putPOJO("conditions", after))
                        .replaceWithVoid();
    }

    /** A long number, such as a port or a request's ID, differs at each try, and is not worth a write. */
    private static boolean sameNews(String shown, String message) {
        return LONG_NUMBER
                .matcher(shown)
                .replaceAll("")
                .equals(LONG_NUMBER.matcher(message).replaceAll(""));
    }
}
