package dev.rekindle.deploy;

import dev.rekindle.api.Json;
import dev.rekindle.deploy.input.InputException;
import dev.rekindle.dp.protection.internal.Protection;
import dev.rekindle.kube.model.Text;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import tools.jackson.core.JacksonException;

/** Asks an operator's dashboard what is protected. The operator has every Backup at hand, and the API server must list them all. */
record DashboardClient(URI address, Optional<String> token) {
    private static final int TIMEOUT_MILLIS = 30_000;

    /** An empty namespace stands for all namespaces. */
    List<Protection> protection(String namespace) {
        if (!List.of("http", "https").contains(String.valueOf(address.getScheme()))
                || address.getHost() == null
                || address.getUserInfo() != null) {
            throw new InputException(
                    "--dashboard needs an address like http://localhost:8080, without a login. Put a token into REKINDLE_TOKEN.");
        }
        if (token.filter(text -> !text.matches("\\p{Graph}+")).isPresent()) {
            throw new InputException(
                    "REKINDLE_TOKEN holds a space or another character that no token has. Set it to the token alone.");
        }
        try (InputStream body =
                open("/api/v1/policies?namespace=" + URLEncoder.encode(namespace, StandardCharsets.UTF_8))) {
            return Json.MAPPER.treeToValue(
                    Json.MAPPER.readTree(body).required("items"),
                    Json.MAPPER.getTypeFactory().constructCollectionType(List.class, Protection.class));
        } catch (IOException | JacksonException failure) {
            throw new StartException(
                    "The dashboard at %s gave no list of policies: %s. Check the address, or leave out --dashboard."
                            .formatted(address, Text.describe(failure)));
        }
    }

    private InputStream open(String path) throws IOException {
        HttpURLConnection request =
                (HttpURLConnection) URI.create(address.toString().replaceFirst("/+$", "") + path)
                        .toURL()
                        .openConnection();
        // A redirection could lead the token elsewhere.
        request.setInstanceFollowRedirects(false);
        request.setConnectTimeout(TIMEOUT_MILLIS);
        request.setReadTimeout(TIMEOUT_MILLIS);
        token.ifPresent(text -> request.setRequestProperty("Authorization", "Bearer " + text));
        int status = request.getResponseCode();
        if (status != HttpURLConnection.HTTP_OK) {
            throw new StartException("The dashboard at %s answered %d. %s"
                    .formatted(
                            address,
                            status,
                            status == HttpURLConnection.HTTP_UNAUTHORIZED
                                    ? "Put a Kubernetes token into REKINDLE_TOKEN."
                                    : "Check the address, or leave out --dashboard."));
        }
        return request.getInputStream();
    }
}
