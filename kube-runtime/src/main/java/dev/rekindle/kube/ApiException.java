package dev.rekindle.kube;

import dev.rekindle.api.Json;
import dev.rekindle.kube.model.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** The API server answered with an error. */
public final class ApiException extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final int LONGEST_PAUSE_SECONDS = 30;

    private final int code;
    private int retryAfterSeconds = 1;

    ApiException(int code, String request, String answer) {
        // Most of these are an expected 404, and an event loop's stack trace tells nothing, so none is kept.
        super(request + " was answered " + code + ": " + answer, null, true, false);
        this.code = code;
    }

    /** Builds the exception from the answer's body, which is a Status object if the API server itself answered. */
    public static ApiException answering(String method, String path, int code, String body) {
        String explanation;
        try {
            explanation = Json.MAPPER.readTree(body).path("message").asString("no reason given");
        } catch (JacksonException notJson) {
            explanation = Text.shorten(body.strip(), 200);
        }
        return new ApiException(code, method + " /" + path.replaceFirst("\\?.*", ""), explanation);
    }

    /** Records the answer's Retry-After header. Only a number of seconds is understood. */
    public ApiException retryAfter(@Nullable String header) {
        if (header != null && header.matches("\\d{1,9}")) {
            retryAfterSeconds = Math.min(Integer.parseInt(header), LONGEST_PAUSE_SECONDS);
        }
        return this;
    }

    Optional<Duration> askedToWait() {
        return code == 429 ? Optional.of(Duration.ofSeconds(retryAfterSeconds)) : Optional.empty();
    }

    int code() {
        return code;
    }

    /** Matches the refusal to create anything in a namespace that is being deleted. */
    public static Predicate<Throwable> namespaceTerminating() {
        return withCode(403)
                .and(failure -> String.valueOf(failure.getMessage()).contains("because it is being terminated"));
    }

    /** Matches failures with any of these HTTP status codes. */
    public static Predicate<Throwable> withCode(int... codes) {
        return failure ->
                failure instanceof ApiException answer && IntStream.of(codes).anyMatch(code -> code == answer.code);
    }
}
