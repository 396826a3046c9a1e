package dev.rekindle.dp.importing.internal;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.dataprotection.BackupPolicy;
import dev.rekindle.api.dataprotection.BackupSchedule;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupStatusBuilder;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.dataprotection.BackupType;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Describes the logs that have no stored Backup object, from the policy and the method that the user names. One
 * policy's log must never be taken for another's, so a folder is taken unasked only where its place and its name allow.
 *
 * @param known every Backup that is registered or was found
 * @param schedules the namespace's schedules
 */
public record UndescribedLogs(
        ImportSettings settings,
        StoredFiles files,
        BackupPolicy policy,
        BackupMethod method,
        List<Backup> known,
        List<BackupSchedule> schedules) {

    /** A schedule ends the name of each Backup that is not Continuous with the time of its run. */
    private static final Pattern PERIODIC_RUN = Pattern.compile(".*-\\d{14}");

    /** The name that --standalone gives a log, after its schedule's name. */
    private static final String OWN_SUFFIX = "-[0-9a-f]{8}-\\d+(-[0-9a-f]{8})*";

    public static String folderOf(BackupPolicy policy, StoredFiles files) {
        return StoredFiles.join(
                files.root(), requireNonNullElse(policy.getSpec().pathPrefix(), ""));
    }

    /** The folders that are named as a schedule of the policy names the logs of the method. */
    public List<String> namedForThePolicy(List<String> undescribed) {
        return candidates(undescribed)
                .filter(folder -> schedulesOf(Meta.name(policy)::equals)
                        .anyMatch(schedule -> isLogOf(schedule, StoredFiles.nameOf(folder))))
                .toList();
    }

    /** The folders that could be logs of the policy, though their names do not say so. */
    public List<String> possible(List<String> undescribed) {
        List<String> others =
                schedulesOf(name -> !name.equals(Meta.name(policy))).toList();
        return candidates(undescribed)
                .filter(folder -> others.stream()
                        .noneMatch(schedule -> StoredFiles.nameOf(folder).contains(schedule + "-")))
                .toList();
    }

    private Stream<String> candidates(List<String> undescribed) {
        Set<String> places = Stream.concat(
                        Stream.of(folderOf(policy, files)), siblings().map(UndescribedLogs::parentOf))
                .collect(toSet());
        return undescribed.stream()
                .filter(folder -> places.contains(StoredFiles.parentOf(folder))
                        && !PERIODIC_RUN.matcher(folder).matches());
    }

    private static String parentOf(Backup backup) {
        return StoredFiles.parentOf(requireNonNullElse(backup.status().path(), ""));
    }

    private Stream<Backup> siblings() {
        return known.stream()
                .filter(backup -> backup.getSpec().backupPolicyName().equals(Meta.name(policy)));
    }

    private Stream<String> schedulesOf(Predicate<String> policyName) {
        return Stream.concat(
                        schedules.stream()
                                .filter(schedule ->
                                        policyName.test(schedule.getSpec().backupPolicyName()))
                                .map(Meta::name),
                        known.stream()
                                .filter(backup ->
                                        policyName.test(backup.getSpec().backupPolicyName()))
                                .flatMap(backup -> Meta.annotation(backup, Labels.SCHEDULE)
                                        .or(() -> Meta.label(backup, Labels.SCHEDULE))
                                        .stream()))
                .distinct();
    }

    /** KubeBlocks writes a UID, the schedule's name, which it may cut short, and the method. It gives each policy a folder of its own. */
    private boolean isLogOf(String schedule, String name) {
        Stream<String> entries = schedules.stream()
                .filter(found -> Meta.name(found).equals(schedule))
                .flatMap(found -> found.getSpec().schedules().stream())
                .filter(entry -> entry.backupMethod().equals(method.name()))
                .map(BackupSchedule.Entry::nameOrMethod);
        return Stream.concat(Stream.of(method.name()), entries)
                        .anyMatch(entry -> name.matches(Pattern.quote(schedule + "-" + entry) + OWN_SUFFIX))
                || name.matches("[0-9a-f]{8}-" + Pattern.quote(schedule.substring(0, Math.min(schedule.length(), 20)))
                        + ".*-" + Pattern.quote(method.name()));
    }

    /** Describes the folder as a log of the method. Its database is that of the policy's newest Backup beside it. */
    public Finding describe(String folder) {
        boolean encrypted = files.dataIn(folder).stream().anyMatch(StoredFiles.File::encrypted);
        if (!Names.isValid(StoredFiles.nameOf(folder))) {
            return new Finding.Damaged(
                    folder, "The folder's name cannot be a Backup's name. Name the log's own folder with --folder.");
        }
        if (encrypted && settings.key().isEmpty()) {
            return new Finding.Damaged(
                    folder,
                    "The files are encrypted. Create a Secret with the pass phrase in the namespace, and name it with --passphrase-secret.");
        }
        Optional<Backup> sibling = siblings()
                .filter(backup -> parentOf(backup).equals(StoredFiles.parentOf(folder)))
                .max(Retention.NEWER);
        Backup log = new Backup();
        log.setMetadata(metadata(StoredFiles.nameOf(folder), sibling));
        log.setSpec(new Backup.Spec(Meta.name(policy), method.name(), null, List.of(), null, null));
        List<BackupTarget> targets = policy.targetsOf(method).stream()
                .map(target -> target.withSelectedTargetPods(podsOf(target, folder)))
                .toList();
        BackupStatus status = BackupStatusBuilder.builder()
                .formatVersion("0.1.0")
                .backupMethod(method)
                .build();
        log.setStatus(
                policy.hasSingularTarget(method) ? status.withTarget(targets.get(0)) : status.withTargets(targets));
        return new Finding.Log(folder, settings.registered(log, folder, encrypted));
    }

    private ObjectMeta metadata(String name, Optional<Backup> sibling) {
        Map<String, String> labels = new HashMap<>(
                sibling.map(backup -> backup.getMetadata().getLabels()).orElse(Map.of()));
        labels.keySet()
                .retainAll(Set.of(
                        Labels.CLUSTER_UID,
                        Labels.INSTANCE,
                        Labels.COMPONENT_NAME,
                        Labels.SHARDING_NAME,
                        Labels.BACKUP_POLICY));
        labels.put(Labels.BACKUP_TYPE, BackupType.Continuous.name());
        Map<String, String> annotations = new HashMap<>(
                sibling.map(backup -> backup.getMetadata().getAnnotations()).orElse(Map.of()));
        annotations.keySet().retainAll(Set.of(Labels.RUN_AS, Labels.TOLERATIONS));
        return new ObjectMetaBuilder()
                .withName(name)
                .withLabels(labels)
                .withAnnotations(annotations)
                .build();
    }

    /** With a copy for each Pod, the folders are named after the Pods. Otherwise the Pod is not known. */
    private List<String> podsOf(BackupTarget target, String folder) {
        String own = StoredFiles.join(folder, target.nameOrEmpty());
        return target.holdsCopyPerPod()
                ? files.dataIn(own).stream()
                        .map(file -> file.path().substring(own.length() + 1).replaceFirst("/.*", ""))
                        .distinct()
                        .toList()
                : List.of();
    }
}
