package dev.rekindle.dp.plan;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.BackupMethod;
import dev.rekindle.api.restore.PrepareDataConfig;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.kube.model.Names;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.TypedLocalObjectReference;
import io.fabric8.kubernetes.api.model.VolumeMount;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One claim that a Restore's spec asks for.
 *
 * @param job the index of the Job that fills the claim in each step; null if every Job mounts the claim
 */
public record WantedClaim(String name, @Nullable Integer job, PrepareDataConfig.ClaimSpec spec) {

    /**
     * Lists the claims in the order that the plan uses. The spec must have passed {@link SpecCheck}, which limits their
     * number.
     */
    public static List<WantedClaim> of(RestoreSpec restore) {
        PrepareDataConfig config = restore.prepareDataConfig();
        if (config == null) {
            return List.of();
        }
        List<WantedClaim> claims = new ArrayList<>();
        config.volumeClaims().forEach(claim -> claims.add(new WantedClaim(givenName(claim), null, claim)));
        PrepareDataConfig.ClaimsTemplate template = config.volumeClaimsTemplate();
        if (template != null && !template.templates().isEmpty()) {
            for (int job = 0; job < template.replicas(); job++) {
                for (PrepareDataConfig.ClaimSpec claim : template.templates()) {
                    claims.add(new WantedClaim(
                            givenName(claim) + "-" + ((long) template.startingIndex() + job), job, claim));
                }
            }
        }
        return List.copyOf(claims);
    }

    private static String givenName(PrepareDataConfig.ClaimSpec claim) {
        return requireNonNullElse(claim.metadata().name(), "");
    }

    public boolean mountedBy(int jobIndex) {
        return job == null || job == jobIndex;
    }

    public Map<String, String> labels() {
        return spec.metadata().labels();
    }

    /** Returns the claim's own {@code mountPath}, or else the path at which the Backup's method mounts its volume. */
    public Optional<String> mountPath(BackupMethod method) {
        if (spec.mountPath() != null && !spec.mountPath().isEmpty()) {
            return Optional.of(spec.mountPath());
        }
        return method.volumeMounts().stream()
                .filter(mount -> mount.getName().equals(spec.volumeSource()))
                .findFirst()
                .map(VolumeMount::getMountPath);
    }

    Optional<SourcePods.Position> position() {
        return Names.ordinal(name)
                .map(ordinal -> new SourcePods.Position(
                        labels().getOrDefault(Labels.INSTANCE_TEMPLATE, templateInName()), ordinal));
    }

    /** KubeBlocks names a claim {@code <volume>-<workload>[-<template>]-<ordinal>}. */
    private String templateInName() {
        return Names.workload(labels())
                .map(workload -> Pattern.compile("-" + Pattern.quote(workload) + "-(.+)-\\d+$")
                        .matcher(name))
                .filter(Matcher::find)
                .map(match -> match.group(1))
                .orElse("");
    }

    boolean bindsExistingVolume() {
        PersistentVolumeClaimSpec wanted = spec.volumeClaimSpec();
        return !requireNonNullElse(wanted.getVolumeName(), "").isEmpty()
                || wanted.getSelector() != null
                || "".equals(wanted.getStorageClassName());
    }

    /**
     * Builds the PersistentVolumeClaim. It has no owner, so that it outlives the Restore and a workload can adopt it.
     */
    public PersistentVolumeClaim toClaim(Restore restore, @Nullable String snapshot) {
        PersistentVolumeClaim claim = new PersistentVolumeClaimBuilder()
                .withNewMetadata()
                .withName(name)
                .withNamespace(restore.namespace())
                .addToLabels(adoptionLabels())
                .addToLabels(labels())
                .addToLabels(Labels.RESTORE_UID, restore.uid())
                .withAnnotations(spec.metadata().annotations())
                .withFinalizers(spec.metadata().finalizers())
                .endMetadata()
                .withSpec(spec.volumeClaimSpec())
                .build();
        if (snapshot != null) {
            claim.getSpec().setDataSourceRef(null);
            claim.getSpec()
                    .setDataSource(
                            new TypedLocalObjectReference("snapshot.storage.k8s.io", "VolumeSnapshot", snapshot));
        }
        return claim;
    }

    /** Returns the labels by which a KubeBlocks InstanceSet finds its claims. */
    private Map<String, String> adoptionLabels() {
        Optional<String> workload = Names.workload(labels());
        Optional<SourcePods.Position> position = position();
        if (job == null || workload.isEmpty() || position.isEmpty()) {
            return Map.of();
        }
        String pod = workload.get() + position.get().nameSuffix();
        return Map.of(
                Labels.WORKLOAD_MANAGED_BY,
                "InstanceSet",
                Labels.WORKLOAD_INSTANCE,
                workload.get(),
                Labels.POD_NAME,
                pod);
    }
}
