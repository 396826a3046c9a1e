package dev.rekindle.deploy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.api.dataprotection.EncryptionConfig;
import dev.rekindle.deploy.input.InputException;
import dev.rekindle.dp.importing.internal.ImportSettings;
import dev.rekindle.dp.importing.internal.StoredFiles;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.connection.internal.PodExec;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.SecretKeySelector;
import io.fabric8.kubernetes.client.Config;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "import",
        description =
                "Registers the Backups that a repository holds. It only reads the repository, and can be run again.",
        sortOptions = false,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:Every folder is registered, or would be.",
            "1:Some folder is not, or the repository cannot be read.",
            "2:Bad usage."
        })
@SuppressWarnings({"FieldCanBeFinal", "FieldCanBeLocal"}) // picocli sets the fields.
final class ImportCommand implements Callable<Integer> {

    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    @Option(names = "--repo", paramLabel = "NAME", required = true, description = "The BackupRepo to read.")
    private String repo = "";

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "The namespace to register in. By default the context's namespace.")
    private @Nullable String namespace;

    @Option(
            names = "--from-namespace",
            paramLabel = "NAME",
            description = "The namespace that the Backups were taken in, if that was another.")
    private @Nullable String fromNamespace;

    @Option(names = "--dry-run", description = "Reads the repository, and registers nothing.")
    private boolean dryRun;

    @Option(
            names = "--policy",
            paramLabel = "NAME",
            description = "For a log without a stored Backup object: its BackupPolicy, which must exist.")
    private @Nullable String policy;

    @Option(names = "--method", paramLabel = "NAME", description = "For such a log: the policy's Continuous method.")
    private @Nullable String method;

    @Option(
            names = "--folder",
            paramLabel = "PATH",
            description = "For such a log: its folder, if import cannot tell which is the policy's.")
    private List<String> folders = new ArrayList<>();

    @Option(
            names = "--passphrase-secret",
            paramLabel = "NAME/KEY",
            description =
                    "The Secret entry that decrypts the files. By default the one that the namespace's policies name.")
    private @Nullable String passphraseSecret;

    @Option(
            names = "--encryption-algorithm",
            paramLabel = "NAME",
            description = "Goes with --passphrase-secret. By default ${DEFAULT-VALUE}.")
    private String algorithm = "AES-256-CFB";

    @Option(
            names = "--ignore-sizes",
            description = "Also registers a Backup whose folder holds less than its script reported.")
    private boolean ignoreSizes;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description =
                    "How long to wait for the repository, for a Pod, or for one command in it. By default ${DEFAULT-VALUE}.")
    private int timeoutSeconds = 600;

    @CommandLine.Mixin
    private ImageOptions imageOptions = new ImageOptions();

    @CommandLine.Mixin
    private ClusterOptions clusterOptions = new ClusterOptions();

    @Override
    public Integer call() {
        JobImages images = imageOptions.images();
        requireValidOptions(images);
        Config cluster = clusterOptions.config();
        String home = ClusterOptions.namespace(namespace, cluster);
        Terminal errors = new Terminal(requireNonNull(spec).commandLine().getErr(), CommandLine.Help.Ansi.OFF);
        try (ClusterConnection connection = new ClusterConnection(Optional.of(cluster));
                PodExec exec = new PodExec(connection.vertx(), cluster)) {
            ImportSession session = new ImportSession(
                    connection,
                    exec,
                    ImportSession.passIn(home, connection),
                    images,
                    Duration.ofSeconds(timeoutSeconds),
                    errors);
            List<BackupPolicy> policies = session.list(Kind.BACKUP_POLICY);
            Optional<RepositoryScan.LogHint> hint =
                    Optional.ofNullable(policy).map(name -> hint(session, name, policies));
            ImportSettings settings = new ImportSettings(
                    new ImportAccess(session).toRepository(repo),
                    home,
                    key(hint.map(given -> List.of(given.policy())).orElse(policies)),
                    ignoreSizes);
            RepositoryScan scan = new RepositoryScan(
                    session, settings, StoredFiles.rootOf(settings.repo(), requireNonNullElse(fromNamespace, home)));
            return new ImportRegistration(session, Terminal.of(spec), dryRun)
                            .register(scan.root(), scan.contents(policies, hint).findings())
                    ? 0
                    : 1;
        }
    }

    private void requireValidOptions(JobImages images) {
        if ((policy == null) != (method == null) || (policy == null && !folders.isEmpty())) {
            throw new InputException(
                    "--policy and --method describe a log together, and --folder needs both. Give both, or none of the three.");
        }
        if (passphraseSecret != null && !passphraseSecret.matches("[^/]+/[^/]+")) {
            throw new InputException(
                    "--passphrase-secret is not of the form NAME/KEY. Name a Secret of the namespace and its key, not the pass phrase itself.");
        }
        Stream.of(namespace, fromNamespace)
                .filter(name -> name != null && !Names.isValid(name))
                .findFirst()
                .ifPresent(name -> {
                    throw new InputException("\"%s\" is no namespace's name.".formatted(name));
                });
        if (images.datasafed().isEmpty() || timeoutSeconds < 1) {
            throw new InputException(
                    "Import needs a --datasafed-image that is not empty, and a --timeout of at least 1.");
        }
    }

    private RepositoryScan.LogHint hint(ImportSession session, String name, List<BackupPolicy> policies) {
        BackupPolicy found = policies.stream()
                .filter(candidate -> Meta.name(candidate).equals(name))
                .findFirst()
                .orElseThrow(() -> new StartException(
                        "Namespace %s has no BackupPolicy %s. Create it as it was, since only it says how the log was taken."
                                .formatted(session.namespace(), name)));
        List<BackupMethod> continuous = found.getSpec().backupMethods().stream()
                .filter(candidate -> !found.targetsOf(candidate).isEmpty()
                        && session.get(Kind.ACTION_SET, requireNonNullElse(candidate.actionSetName(), ""))
                                .flatMap(ActionSet::type)
                                .equals(Optional.of(BackupType.Continuous)))
                .toList();
        BackupMethod named = continuous.stream()
                .filter(candidate -> candidate.name().equals(method))
                .findFirst()
                .orElseThrow(() -> new StartException(
                        "BackupPolicy %s has no method %s with a target and an installed Continuous ActionSet. It has: %s."
                                .formatted(
                                        name,
                                        method,
                                        Text.list(continuous.stream()
                                                .map(BackupMethod::name)
                                                .toList()))));
        return new RepositoryScan.LogHint(
                found, named, folders.stream().map(StoredFiles::join).collect(toSet()));
    }

    private Optional<EncryptionConfig> key(List<BackupPolicy> policies) {
        return Optional.ofNullable(passphraseSecret)
                .map(given -> given.split("/", 2))
                .map(parts -> new EncryptionConfig(algorithm, new SecretKeySelector(parts[1], parts[0], null)))
                .or(() -> ImportSettings.onlyKeyOf(policies));
    }
}
