package dev.rekindle.kube.model;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static java.util.Objects.requireNonNullElse;
import static java.util.function.Predicate.not;

import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatus;
import dev.rekindle.api.dataprotection.BackupTarget;
import dev.rekindle.api.dataprotection.ConnectionCredential;
import dev.rekindle.api.dataprotection.EncryptionConfig;
import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.internal.JobTemplate;
import dev.rekindle.kube.model.internal.ShellScript;
import dev.rekindle.kube.model.internal.Volumes;
import io.fabric8.kubernetes.api.model.AffinityBuilder;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a backup or restore Job reaches the repository and the database. */
public final class DataAccess {
    private static final String DATA_PATH = "/backupdata";
    private static final String DATASAFED_PATH = "/bin/datasafed";
    private static final String DATASAFED_VOLUME = "dp-datasafed-bin";

    private static final ShellScript INSTALL_DATASAFED =
            ShellScript.load(DataAccess.class, "install-datasafed.sh").fill(Map.of("DIRECTORY", DATASAFED_PATH));

    private DataAccess() {}

    /** The variables that tell datasafed, or a script, where the files are. */
    public static List<EnvVar> repositoryVariables(BackupRepo repo, BackupStatus backup, String datasafedImage) {
        List<EnvVar> variables = new ArrayList<>();
        if (repo.mounted()) {
            variables.add(Environment.literal("DATASAFED_LOCAL_BACKEND_PATH", DATA_PATH));
        }
        if (backup.kopiaRepoPath() != null && !backup.kopiaRepoPath().isEmpty()) {
            variables.add(Environment.literal("DATASAFED_KOPIA_REPO_ROOT", backup.kopiaRepoPath()));
        }
        if (!datasafedImage.isEmpty()) {
            variables.add(Environment.literal("DP_DATASAFED_BIN_PATH", DATASAFED_PATH));
        }
        EncryptionConfig encryption = backup.encryptionConfig();
        if (encryption != null) {
            variables.add(Environment.literal("DATASAFED_ENCRYPTION_ALGORITHM", encryption.algorithm()));
            variables.add(Environment.fromSecret(
                    "DATASAFED_ENCRYPTION_PASS_PHRASE",
                    encryption.passPhraseSecretKeyRef().getName(),
                    encryption.passPhraseSecretKeyRef().getKey()));
        }
        return variables;
    }

    /** Mounts the repository, or its configuration, and datasafed in the Pod's first container. */
    public static void attachRepository(PodSpec pod, BackupRepo repo, String datasafedImage) {
        if (repo.mounted()) {
            mount(pod, Volumes.ofClaim("dp-backup-data", repo.accessName()), DATA_PATH, false);
        } else {
            mount(pod, Volumes.ofSecret("dp-datasafed-config", repo.accessName()), "/etc/datasafed", true);
        }
        if (!datasafedImage.isEmpty()) {
            mount(pod, Volumes.emptyDir(DATASAFED_VOLUME), DATASAFED_PATH, false);
            pod.getInitContainers()
                    .add(datasafedInstaller(datasafedImage, pod.getContainers().get(0)));
        }
    }

    private static Container datasafedInstaller(String image, Container main) {
        List<String> command = new ShellScript(INSTALL_DATASAFED.text().strip()).command();
        return JobTemplate.container("dp-copy-datasafed", image, command)
                .withResources(main.getResources())
                .addNewVolumeMount()
                .withName(DATASAFED_VOLUME)
                .withMountPath(DATASAFED_PATH)
                .endVolumeMount()
                .build();
    }

    /** Adds a volume, and mounts it in the Pod's first container. */
    public static void mount(PodSpec pod, Volume volume, String path, boolean readOnly) {
        pod.getVolumes().add(volume);
        pod.getContainers()
                .get(0)
                .getVolumeMounts()
                .add(new VolumeMountBuilder()
                        .withName(volume.getName())
                        .withMountPath(path)
                        .withReadOnly(readOnly ? true : null)
                        .build());
    }

    /** Replaces the Pod's affinity with one for a single node. It matches the node's name, since the hostname label can differ. */
    public static void pinToNode(PodSpec pod, String node) {
        pod.setAffinity(new AffinityBuilder()
                .withNewNodeAffinity()
                .withNewRequiredDuringSchedulingIgnoredDuringExecution()
                .addNewNodeSelectorTerm()
                .addNewMatchField()
                .withKey("metadata.name")
                .withOperator("In")
                .withValues(node)
                .endMatchField()
                .endNodeSelectorTerm()
                .endRequiredDuringSchedulingIgnoredDuringExecution()
                .endNodeAffinity()
                .build());
    }

    /**
     * Runs the Pod on the target Pod's node, and mounts some of the target Pod's volumes in its first container. A volume
     * that the target Pod lacks is skipped, since addons name optional volumes such as tls.
     *
     * @return a problem if a missing volume seems to be the one with the data, or if a volume cannot be shared
     */
    public static Optional<Problem> joinTarget(PodSpec pod, Pod target, List<VolumeMount> mounts) {
        pinToNode(pod, target.getSpec().getNodeName());
        for (VolumeMount mount : mounts) {
            Optional<Volume> volume = volume(target, mount);
            if (volume.isEmpty() && !seemsToHoldData(mount, mounts, target)) {
                continue;
            }
            if (volume.isEmpty()
                    || volume.get().getEmptyDir() != null
                    || volume.get().getEphemeral() != null) {
                return Optional.of(cannotShare(mount, target));
            }
            if (!pod.getVolumes().contains(volume.get())) {
                pod.getVolumes().add(volume.get());
            }
            pod.getContainers().get(0).getVolumeMounts().add(mount);
        }
        return Optional.empty();
    }

    private static Problem cannotShare(VolumeMount mount, Pod target) {
        return Reason.InvalidSpec.because(
                "volumeMounts names volume %s, but Pod %s has no such volume that another Pod can share. Name one of its claims."
                        .formatted(mount.getName(), Meta.name(target)));
    }

    private static Optional<Volume> volume(Pod pod, VolumeMount mount) {
        return pod.getSpec().getVolumes().stream()
                .filter(volume -> volume.getName().equals(mount.getName()))
                .findFirst();
    }

    private static boolean seemsToHoldData(VolumeMount absent, List<VolumeMount> all, Pod target) {
        Predicate<VolumeMount> ofAClaim = mount ->
                volume(target, mount).map(Volume::getPersistentVolumeClaim).isPresent();
        boolean claimAtSamePath = target.getSpec().getContainers().stream()
                .flatMap(container -> container.getVolumeMounts().stream())
                .anyMatch(mount -> ofAClaim.test(mount) && mount.getMountPath().equals(absent.getMountPath()));
        boolean noClaimIsMounted = all.stream().noneMatch(ofAClaim);
        boolean seemsCertificate = absent.getName().matches(".*(tls|ssl|cert).*");
        return claimAtSamePath || absent.getName().equals("data") || (noClaimIsMounted && !seemsCertificate);
    }

    /** The warning for a Job, if {@link #joinTarget} has skipped some of its mounts. */
    public static Optional<String> skippedVolumes(Job job, String targetPod, List<VolumeMount> mounts) {
        List<String> mounted = job.getSpec().getTemplate().getSpec().getVolumes().stream()
                .map(Volume::getName)
                .toList();
        List<String> skipped = mounts.stream()
                .map(VolumeMount::getName)
                .filter(not(mounted::contains))
                .distinct()
                .toList();
        if (skipped.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of("volumeMounts names volume %s, which Pod %s does not have, so Job %s runs without it."
                .formatted(Text.list(skipped), targetPod, Meta.name(job)));
    }

    /** The {@code DP_DB_*} variables, which say where the target Pod's database listens and how to log in. */
    public static Verdict<List<EnvVar>> connectionVariables(
            Pod target, @Nullable ConnectionCredential credential, BackupTarget.@Nullable NamedPort namedPort) {
        List<EnvVar> variables = new ArrayList<>();
        if (credential != null) {
            variables.add(Environment.fromSecret(
                    "DP_DB_USER", credential.secretName(), requireNonNullElse(credential.usernameKey(), "username")));
            variables.add(Environment.fromSecret(
                    "DP_DB_PASSWORD",
                    credential.secretName(),
                    requireNonNullElse(credential.passwordKey(), "password")));
        }
        variables.add(fromCredential("DP_DB_HOST", credential, ConnectionCredential::hostKey)
                .orElseGet(() -> Environment.literal("DP_DB_HOST", host(target))));
        Verdict<EnvVar> port = fromCredential("DP_DB_PORT", credential, ConnectionCredential::portKey)
                .map(Verdict::go)
                .orElseGet(() -> portVariable(target, namedPort));
        return port.map(variable ->
                Stream.concat(variables.stream(), Stream.of(variable)).toList());
    }

    private static Verdict<EnvVar> portVariable(Pod target, BackupTarget.@Nullable NamedPort namedPort) {
        return port(target, namedPort).map(port -> Environment.literal("DP_DB_PORT", port.toString()));
    }

    private static Optional<EnvVar> fromCredential(
            String name,
            @Nullable ConnectionCredential credential,
            Function<ConnectionCredential, @Nullable String> key) {
        if (credential == null) {
            return Optional.empty();
        }
        return Optional.ofNullable(key.apply(credential))
                .filter(not(String::isEmpty))
                .map(secretKey -> Environment.fromSecret(name, credential.secretName(), secretKey));
    }

    private static String host(Pod target) {
        PodSpec spec = target.getSpec();
        return spec.getHostname() != null && spec.getSubdomain() != null
                ? spec.getHostname() + "." + spec.getSubdomain()
                : requireNonNullElse(target.getStatus().getPodIP(), "");
    }

    private static Verdict<Integer> port(Pod target, BackupTarget.@Nullable NamedPort named) {
        List<Container> containers = target.getSpec().getContainers();
        if (named == null) {
            return go(containers.get(0).getPorts().stream()
                    .findFirst()
                    .map(ContainerPort::getContainerPort)
                    .orElse(0));
        }
        return containers.stream()
                .filter(container -> container.getName().equals(named.containerName()))
                .flatMap(container -> container.getPorts().stream())
                .filter(port -> named.portName().equals(port.getName()))
                .findFirst()
                .map(port -> go(port.getContainerPort()))
                .orElseGet(() -> refuse(
                        Reason.InvalidSpec,
                        "The target names port %s of container %s, which Pod %s does not have. Use another Pod, or connectionCredential.portKey."
                                .formatted(named.portName(), named.containerName(), Meta.name(target))));
    }
}
