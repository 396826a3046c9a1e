package dev.rekindle.kube;

import java.util.function.Predicate;
import java.util.stream.IntStream;

/** The API server answered with an error. */
public final class ApiException extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private final int code;

    ApiException(int code, String request, String answer) {
        super("%s was answered %d: %s".formatted(request, code, answer));
        this.code = code;
    }

    int code() {
        return code;
    }

    /** Matches failures with any of these HTTP status codes. */
    public static Predicate<Throwable> withCode(int... codes) {
        return failure ->
                failure instanceof ApiException answer && IntStream.of(codes).anyMatch(code -> code == answer.code);
    }
}
