package dev.rekindle.deploy.kubeconfig.internal;

import static io.fabric8.kubernetes.client.utils.Utils.isNullOrEmpty;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.rekindle.api.Json;
import dev.rekindle.kube.connection.internal.ClientCertificate;
import dev.rekindle.kube.connection.internal.Credential;
import dev.rekindle.kube.connection.internal.Credentials;
import dev.rekindle.kube.connection.internal.KubeconfigException;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.CertUtils;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Runs a user's exec plugin by client-go's protocol. fabric8's own runner mixes stderr into the answer, logs the answer
 * of a plugin that fails, and knows no expiry. No message here quotes the plugin's arguments or its answer.
 */
record ExecPlugin(ExecConfig exec, Cluster cluster, Config config) {
    private static final String CLUSTER_EXTENSION = "client.authentication.k8s.io/exec";

    /** Runs the plugin now, and again whenever its credential has expired or has been rejected. */
    Credentials credentials() {
        if (isNullOrEmpty(exec.getCommand()) || isNullOrEmpty(exec.getApiVersion())) {
            throw new KubeconfigException("The kubeconfig's exec lacks its command or its apiVersion. Give both.");
        }
        return new Credentials(run(), previous -> completedFuture(run()));
    }

    private Credential run() {
        try {
            return credentialIn(outputOf(start()));
        } catch (IOException cannotRun) {
            throw failure("cannot be run. "
                    + requireNonNullElse(exec.getInstallHint(), "Install it, or correct the command.")
                            .strip());
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
            throw failure("was interrupted.");
        }
    }

    private Process start() throws IOException, InterruptedException {
        boolean interactive = interactive();
        List<String> command = new ArrayList<>(List.of(program()));
        command.addAll(requireNonNullElse(exec.getArgs(), List.of()));
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectInput(interactive ? Redirect.INHERIT : Redirect.PIPE)
                // A plugin asks its user to log in on stderr.
                .redirectError(Redirect.INHERIT);
        Stream.ofNullable(exec.getEnv())
                .flatMap(List::stream)
                .forEach(variable ->
                        builder.environment().put(variable.getName(), requireNonNullElse(variable.getValue(), "")));
        builder.environment().put("KUBERNETES_EXEC_INFO", request(interactive));
        Process process = builder.start();
        process.getOutputStream().close();
        return process;
    }

    /** A bare name is looked for in PATH, and a relative path starts at the kubeconfig's folder. */
    private String program() {
        return exec.getCommand().contains(File.separator)
                ? KubeconfigLoader.besideUser(config, exec.getCommand()).toString()
                : exec.getCommand();
    }

    private boolean interactive() throws IOException, InterruptedException {
        String mode = requireNonNullElse(exec.getInteractiveMode(), "IfAvailable");
        boolean interactive = !mode.equals("Never") && stdinIsATerminal();
        if (mode.equals("Always") && !interactive) {
            throw failure("has interactiveMode: Always, but standard input is not a terminal. Run this in a terminal.");
        }
        return interactive;
    }

    /** System.console cannot tell, since it also depends on stdout and on the version of Java. */
    private static boolean stdinIsATerminal() throws IOException, InterruptedException {
        return new ProcessBuilder("sh", "-c", "test -t 0").inheritIO().start().waitFor() == 0;
    }

    private String request(boolean interactive) throws IOException {
        ObjectNode request = Json.MAPPER
                .createObjectNode()
                .put("apiVersion", exec.getApiVersion())
                .put("kind", "ExecCredential");
        ObjectNode spec = request.putObject("spec").put("interactive", interactive);
        if (Boolean.TRUE.equals(exec.getProvideClusterInfo())) {
            spec.set("cluster", clusterInfo());
        }
        return Json.write(request);
    }

    private ObjectNode clusterInfo() throws IOException {
        ObjectNode info = Json.MAPPER.valueToTree(cluster);
        info.path("extensions")
                .valueStream()
                .filter(extension -> extension.path("name").asString("").equals(CLUSTER_EXTENSION))
                .findFirst()
                .ifPresent(extension -> info.set("config", extension.get("extension")));
        if (!isNullOrEmpty(config.getCaCertFile())) {
            info.put(
                    "certificate-authority-data",
                    CertUtils.getInputStreamFromDataOrFile(config.getCaCertData(), config.getCaCertFile())
                            .readAllBytes());
        }
        return info.remove(List.of("extensions", "certificate-authority"));
    }

    private String outputOf(Process process) throws IOException, InterruptedException {
        try (InputStream stdout = process.getInputStream()) {
            String output = new String(stdout.readAllBytes(), UTF_8);
            if (process.waitFor() != 0) {
                throw failure("ended with exit code %d. See what it wrote to stderr, and log in again."
                        .formatted(process.exitValue()));
            }
            return output;
        }
    }

    private Credential credentialIn(String output) {
        JsonNode answer = parse(output);
        if (!answer.path("apiVersion").asString("").equals(exec.getApiVersion())) {
            throw failure("did not answer in the apiVersion %s. Set exec.apiVersion to the one that the plugin uses."
                    .formatted(exec.getApiVersion()));
        }
        JsonNode status = answer.path("status");
        String token = status.path("token").asString("");
        Optional<ClientCertificate> certificate = certificateIn(status);
        if (token.isEmpty() && certificate.isEmpty()) {
            throw failure("gave neither a token nor a certificate. Run it yourself to see why.");
        }
        return new Credential(token, certificate, expiryIn(status));
    }

    private JsonNode parse(String output) {
        try {
            return Json.MAPPER.readTree(new KubernetesSerialization().convertToJson(output));
        } catch (RuntimeException malformed) {
            throw failure("printed something other than an ExecCredential. It must write all else to stderr.");
        }
    }

    private Optional<ClientCertificate> certificateIn(JsonNode status) {
        String chain = status.path("clientCertificateData").asString("");
        String key = status.path("clientKeyData").asString("");
        return chain.isEmpty() && key.isEmpty()
                ? Optional.empty()
                : Optional.of(new ClientCertificate(chain, key)
                        .checked("The certificate and key from the exec plugin " + exec.getCommand()));
    }

    private Instant expiryIn(JsonNode status) {
        String time = status.path("expirationTimestamp").asString("");
        try {
            return time.isEmpty() ? Instant.MAX : OffsetDateTime.parse(time).toInstant();
        } catch (DateTimeParseException malformed) {
            throw failure("gave an expirationTimestamp that is not an RFC 3339 time. Correct the plugin.");
        }
    }

    private KubeconfigException failure(String what) {
        return new KubeconfigException("The kubeconfig's exec plugin %s %s".formatted(exec.getCommand(), what));
    }
}
