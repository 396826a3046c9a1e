package dev.rekindle.cnpg.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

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
import dev.rekindle.kube.model.Meta;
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
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Resolves stanzas by reading the Archive and its Secrets from the API server. The result is cached for a few
 * seconds, and for as long as the API server is down.
 */
final class CachingStanzaResolver implements StanzaResolver {
    private static final Logger LOG = LoggerFactory.getLogger(CachingStanzaResolver.class);
    private static final Duration FRESH_FOR = Duration.ofSeconds(10);

    /** How long a silent API server may delay a WAL file when there is a cached result to fall back on. */
    private static final Duration REFRESH_TIMEOUT = Duration.ofSeconds(5);

    private record Cached(PgBackRest stanza, Instant expiry) {}

    private final Passphrases passphrases = new Passphrases();
    private final KubeApi api;
    private final Layout layout;
    private final ExecutorService threads;
    private final Map<PostgresCluster.Use, Cached> cache = new ConcurrentHashMap<>();

    CachingStanzaResolver(KubeApi api, Layout layout, ExecutorService threads) {
        this.api = api;
        this.layout = layout;
        this.threads = threads;
    }

    @Override
    public PgBackRest resolve(PostgresCluster cluster, PostgresCluster.Use use)
            throws IOException, InterruptedException {
        Cached last = cache.get(use);
        if (last != null && Instant.now().isBefore(last.expiry())) {
            return last.stanza();
        }
        PgBackRest stanza;
        try {
            stanza = read(cluster, use, last == null ? PodChannel.TIMEOUT : REFRESH_TIMEOUT);
        } catch (PluginException failure) {
            if (last == null || failure.code() != PluginException.Code.UNAVAILABLE) {
                throw failure;
            }
            LOG.warn("Going on with Archive {} as it was last read: {}", use.archive(), failure.getMessage());
            stanza = last.stanza();
        }
        cache.put(use, new Cached(stanza, Instant.now().plus(FRESH_FOR)));
        return stanza;
    }

    private PgBackRest read(PostgresCluster cluster, PostgresCluster.Use use, Duration timeout)
            throws IOException, InterruptedException {
        Archive archive = get(Kind.ARCHIVE, use.archive(), timeout);
        ArchiveCheck.objectionToRepositories(archive, System.getenv().keySet()).ifPresent(objection -> {
            throw PluginException.refusal(objection);
        });
        if (use.role() != PostgresCluster.Role.ARCHIVE) {
            requireOwnVariables(cluster, archive, timeout);
        }
        Commands commands = new Commands(
                archive.configuration(),
                cluster.stanza(use, archive.configuration().stanza()),
                layout.dataDirectory().toString(),
                Layout.SCRATCH.toString());
        Map<String, Secret> secrets = new HashMap<>();
        Function<ArchiveConfiguration.SecretKey, String> value = entry ->
                valueOf(secrets.computeIfAbsent(entry.name(), name -> get(Kind.SECRET, name, timeout)), entry.key());
        Path files = Files.createDirectories(Layout.SCRATCH.resolve("pgbackrest-secrets"));
        Map<String, String> variables = commands.environment(value, entry -> store(files, value.apply(entry)));
        ArchiveConfiguration.LogLevel logLevel = archive.configuration().logLevel();
        return passphrases.open(
                passphrasesOf(archive, secrets),
                exact -> new PgBackRest(archive, commands, new ProcessRunner(variables, exact, logLevel, threads)));
    }

    /** Refuses a source whose repository the variables of the Cluster's other Archives could redirect. */
    private void requireOwnVariables(PostgresCluster cluster, Archive source, Duration timeout) {
        if (System.getenv().keySet().stream().noneMatch(name -> name.startsWith("PGBACKREST_REPO"))) {
            return;
        }
        // The recovery Archive may have been deleted since the recovery.
        Stream<Archive> others = cluster.uses().stream()
                .filter(use -> use.role() != PostgresCluster.Role.RECOVERY || cluster.bootstrapping())
                .map(PostgresCluster.Use::archive)
                .filter(name -> !name.equals(Meta.name(source)))
                .distinct()
                .map(name -> get(Kind.ARCHIVE, name, timeout));
        others.flatMap(other -> ArchiveCheck.objectionToReadingBeside(source, other).stream())
                .findFirst()
                .ifPresent(objection -> {
                    throw PluginException.refusal(objection);
                });
    }

    /** Gives the bytes of each pass phrase, by the number of its repository. The Secrets must have been read. */
    private static Map<Integer, byte[]> passphrasesOf(Archive archive, Map<String, Secret> secrets) {
        List<ArchiveConfiguration.Repository> repositories =
                archive.configuration().repositories();
        Map<Integer, byte[]> byRepository = new HashMap<>();
        for (int index = 0; index < repositories.size(); index++) {
            ArchiveConfiguration.Repository repository = repositories.get(index);
            if (repository.encryption() != null) {
                ArchiveConfiguration.SecretKey entry = requireNonNull(repository.encryptionKey());
                byRepository.put(index + 1, bytesOf(requireNonNull(secrets.get(entry.name())), entry.key()));
            }
        }
        return byRepository;
    }

    private static byte[] bytesOf(Secret secret, String key) {
        return Base64.getDecoder().decode(secret.getData().getOrDefault(key, ""));
    }

    private <T extends HasMetadata> T get(Kind<T> kind, String name, Duration timeout) {
        ObjectKey key = new ObjectKey(layout.namespace(), name);
        return BlockingCalls.await(Async.from(() -> api.get(kind, key)
                                .subscribeAsCompletionStage()
                                .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS))
                        .onFailure()
                        .transform(failure -> readFailure(kind, key, failure)))
                .orElseThrow(() -> PluginException.refusal(
                        "%s %s does not exist. Create it, or correct its name.".formatted(kind.name(), key)));
    }

    private static PluginException readFailure(Kind<?> kind, ObjectKey key, Throwable failure) {
        if (ApiException.withCode(403).test(failure)) {
            return PluginException.refusal(
                    "This Pod may not read %s %s yet. The plugin's controller grants that when CloudNativePG next reconciles the Cluster."
                            .formatted(kind.name(), key));
        }
        return new PluginException(
                PluginException.Code.UNAVAILABLE,
                "%s %s cannot be read: %s".formatted(kind.name(), key, Text.describe(failure)));
    }

    private static String valueOf(Secret secret, String key) {
        String value = new String(bytesOf(secret, key), UTF_8);
        if (value.isEmpty() || value.indexOf('\0') >= 0) {
            throw PluginException.refusal("Secret %s has no text under the key %s. Its keys are: %s."
                    .formatted(
                            ObjectKey.of(secret),
                            key,
                            Text.list(secret.getData().keySet())));
        }
        return value;
    }

    /**
     * Writes a certificate or a key to a file that only this user can read, and returns the path. The file is named
     * after its contents and renamed into place, so that a running pgBackRest never sees it change.
     */
    private static String store(Path folder, String text) {
        Path file = folder.resolve(Names.digest(text));
        try {
            if (!Files.exists(file)) {
                Files.move(
                        Files.writeString(Files.createTempFile(folder, "new", null), text),
                        file,
                        StandardCopyOption.ATOMIC_MOVE);
            }
            return file.toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
