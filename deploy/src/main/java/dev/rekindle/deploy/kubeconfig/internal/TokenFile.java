package dev.rekindle.deploy.kubeconfig.internal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.rekindle.kube.connection.internal.Credential;
import dev.rekindle.kube.connection.internal.Credentials;
import dev.rekindle.kube.connection.internal.KubeconfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** A user's tokenFile. As in kubectl, the last token that was read wins over the user's token. */
record TokenFile(Path file) {

    /** The inline token, which may be empty, serves until the file can be read. */
    Credentials credentials(String inlineToken) {
        String first = read().orElse(inlineToken);
        if (first.isEmpty()) {
            throw new KubeconfigException(
                    "The kubeconfig's tokenFile %s is empty, or cannot be read. Check the path.".formatted(file));
        }
        return new Credentials(
                Credential.fromFile(first),
                previous -> completedFuture(Credential.fromFile(read().orElse(previous.token()))));
    }

    private Optional<String> read() {
        try {
            return Optional.of(Files.readString(file).strip()).filter(token -> !token.isEmpty());
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }
}
