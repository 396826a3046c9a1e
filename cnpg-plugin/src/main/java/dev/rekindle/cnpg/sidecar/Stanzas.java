package dev.rekindle.cnpg.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.ArchiveConfiguration;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.ArchiveCheck;
import dev.rekindle.cnpg.plan.Commands;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Async;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens the stanza that a Cluster uses for a role. What it reads is kept briefly, and for longer while the API server is down. */
final class Stanzas {
    private static final Logger LOG = LoggerFactory.getLogger(Stanzas.class);
    private static final Duration FRESH_FOR = Duration.ofSeconds(10);

    /** With settings to fall back on, an API server that does not answer holds WAL up for no longer. */
    private static final Duration BRIEFLY = Duration.ofSeconds(5);

    private record Known(PgBackRest stanza, Instant expiry) {}

    private final KubeApi api;
    private final Layout layout;
    private final ExecutorService threads;
    private final Map<PostgresCluster.Use, Known> known = new ConcurrentHashMap<>();

    Stanzas(KubeApi api, Layout layout, ExecutorService threads) {
        this.api = api;
        this.layout = layout;
        this.threads = threads;
    }

    PgBackRest require(PostgresCluster cluster, PostgresCluster.Role role) throws IOException {
        return open(
                cluster,
                cluster.use(role)
                        .orElseThrow(() -> PluginException.refusal(
                                "The Cluster names no Archive for this. Set parameters.pgbackrestObjectName on the plugin %s in %s."
                                        .formatted(
                                                PostgresCluster.PLUGIN,
                                                role == PostgresCluster.Role.ARCHIVE
                                                        ? "spec.plugins"
                                                        : "the external cluster"))));
    }

    PgBackRest open(PostgresCluster cluster, PostgresCluster.Use use) throws IOException {
        Known last = known.get(use);
        if (last != null && Instant.now().isBefore(last.expiry())) {
            return last.stanza();
        }
        PgBackRest stanza;
        try {
            stanza = read(cluster, use, last == null ? PodChannel.PATIENCE : BRIEFLY);
        } catch (PluginException failure) {
            if (last == null || failure.code() != PluginException.Code.UNAVAILABLE) {
                throw failure;
            }
            LOG.warn("Going on with Archive {} as it was last read: {}", use.archive(), failure.getMessage());
            stanza = last.stanza();
        }
        known.put(use, new Known(stanza, Instant.now().plus(FRESH_FOR)));
        return stanza;
    }

    private PgBackRest read(PostgresCluster cluster, PostgresCluster.Use use, Duration patience) throws IOException {
        Archive archive = get(Kind.ARCHIVE, use.archive(), patience);
        ArchiveCheck.objection(archive).ifPresent(objection -> {
            throw PluginException.refusal(objection);
        });
        Commands commands = new Commands(
                archive.configuration(),
                cluster.stanza(use, archive.configuration().stanza()),
                layout.dataDirectory().toString(),
                Layout.SCRATCH.toString());
        Map<String, Secret> secrets = new HashMap<>();
        Function<ArchiveConfiguration.SecretKey, String> value = entry ->
                valueOf(secrets.computeIfAbsent(entry.name(), name -> get(Kind.SECRET, name, patience)), entry.key());
        Path certificates = Files.createDirectories(Layout.SCRATCH.resolve("pgbackrest-certificates"));
        return new PgBackRest(
                use.archive(),
                commands,
                commands.environment(value, entry -> store(certificates, value.apply(entry))),
                threads);
    }

    private <T extends HasMetadata> T get(Kind<T> kind, String name, Duration patience) {
        ObjectKey key = new ObjectKey(layout.namespace(), name);
        return Async.from(() -> api.get(kind, key)
                        .subscribeAsCompletionStage()
                        .orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS))
                .onFailure()
                .transform(failure -> ApiException.withCode(403).test(failure)
                        ? PluginException.refusal(
                                "This Pod may not read %s %s yet. The plugin's controller grants that when CloudNativePG next reconciles the Cluster."
                                        .formatted(kind.name(), key))
                        : new PluginException(
                                PluginException.Code.UNAVAILABLE,
                                "%s %s cannot be read: %s".formatted(kind.name(), key, Text.describe(failure))))
                .await()
                .indefinitely()
                .orElseThrow(() -> PluginException.refusal(
                        "%s %s does not exist. Create it, or correct its name.".formatted(kind.name(), key)));
    }

    private static String valueOf(Secret secret, String key) {
        String value = new String(Base64.getDecoder().decode(secret.getData().getOrDefault(key, "")), UTF_8);
        if (value.isEmpty() || value.indexOf('\0') >= 0) {
            throw PluginException.refusal("Secret %s has no text under the key %s. Its keys are: %s."
                    .formatted(
                            ObjectKey.of(secret),
                            key,
                            Text.list(secret.getData().keySet())));
        }
        return value;
    }

    /** Named after its contents and renamed into place, so that a running pgBackRest never sees it change. */
    private static String store(Path folder, String certificate) {
        Path file = folder.resolve(Names.digest(certificate) + ".crt");
        try {
            if (!Files.exists(file)) {
                Files.move(
                        Files.writeString(Files.createTempFile(folder, "new", null), certificate),
                        file,
                        StandardCopyOption.ATOMIC_MOVE);
            }
            return file.toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
