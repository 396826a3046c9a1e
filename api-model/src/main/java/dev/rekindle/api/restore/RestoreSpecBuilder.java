package dev.rekindle.api.restore;

import dev.rekindle.api.dataprotection.Parameter;
import dev.rekindle.api.restore.RestoreSpec.BackupRef;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.util.AbstractMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Builds a {@link RestoreSpec}. Lists left unset are empty.
 *
 * <p>The other builders are generated. This one is not, because a generated builder loses its released static factory
 * when the record gains a component. Add a new component to the field list, {@link #builder(RestoreSpec)} and {@link
 * #build}, and give it a setter.
 */
public class RestoreSpecBuilder {

    private @Nullable BackupRef backup;
    private @Nullable String restoreTime;
    private @Nullable PrepareDataConfig prepareDataConfig;
    private @Nullable ReadyConfig readyConfig;
    private List<Parameter> parameters = List.of();
    private List<EnvVar> env = List.of();
    private @Nullable ResourceRequirements containerResources;
    private @Nullable String serviceAccountName;
    private @Nullable Integer backoffLimit;
    private @Nullable JsonNode resources;
    private @Nullable Boolean cancel;
    private @Nullable Long timeoutSeconds;
    private @Nullable Boolean overwriteExistingClaims;
    private @Nullable Boolean allowEmptyClaims;
    private @Nullable Long ttlSecondsAfterFinished;
    private @Nullable String primaryClaim;

    private RestoreSpecBuilder() {}

    public static RestoreSpecBuilder builder() {
        return new RestoreSpecBuilder();
    }

    public static RestoreSpecBuilder builder(RestoreSpec from) {
        return builder()
                .backup(from.backup())
                .restoreTime(from.restoreTime())
                .prepareDataConfig(from.prepareDataConfig())
                .readyConfig(from.readyConfig())
                .parameters(from.parameters())
                .env(from.env())
                .containerResources(from.containerResources())
                .serviceAccountName(from.serviceAccountName())
                .backoffLimit(from.backoffLimit())
                .resources(from.resources())
                .cancel(from.cancel())
                .timeoutSeconds(from.timeoutSeconds())
                .overwriteExistingClaims(from.overwriteExistingClaims())
                .allowEmptyClaims(from.allowEmptyClaims())
                .ttlSecondsAfterFinished(from.ttlSecondsAfterFinished())
                .primaryClaim(from.primaryClaim());
    }

    @SuppressWarnings(
            "NullAway") // As a generated builder does, this leaves a missing backup for the API server to refuse.
    public RestoreSpec build() {
        return new RestoreSpec(
                backup,
                restoreTime,
                prepareDataConfig,
                readyConfig,
                parameters,
                env,
                containerResources,
                serviceAccountName,
                backoffLimit,
                resources,
                cancel,
                timeoutSeconds,
                overwriteExistingClaims,
                allowEmptyClaims,
                ttlSecondsAfterFinished,
                primaryClaim);
    }

    public RestoreSpecBuilder backup(@Nullable BackupRef value) {
        backup = value;
        return this;
    }

    public RestoreSpecBuilder restoreTime(@Nullable String value) {
        restoreTime = value;
        return this;
    }

    public RestoreSpecBuilder prepareDataConfig(@Nullable PrepareDataConfig value) {
        prepareDataConfig = value;
        return this;
    }

    public RestoreSpecBuilder readyConfig(@Nullable ReadyConfig value) {
        readyConfig = value;
        return this;
    }

    public RestoreSpecBuilder parameters(@Nullable List<Parameter> value) {
        parameters = value == null ? List.of() : List.copyOf(value);
        return this;
    }

    public RestoreSpecBuilder env(@Nullable List<EnvVar> value) {
        env = value == null ? List.of() : List.copyOf(value);
        return this;
    }

    public RestoreSpecBuilder containerResources(@Nullable ResourceRequirements value) {
        containerResources = value;
        return this;
    }

    public RestoreSpecBuilder serviceAccountName(@Nullable String value) {
        serviceAccountName = value;
        return this;
    }

    public RestoreSpecBuilder backoffLimit(@Nullable Integer value) {
        backoffLimit = value;
        return this;
    }

    public RestoreSpecBuilder resources(@Nullable JsonNode value) {
        resources = value;
        return this;
    }

    public RestoreSpecBuilder cancel(@Nullable Boolean value) {
        cancel = value;
        return this;
    }

    public RestoreSpecBuilder timeoutSeconds(@Nullable Long value) {
        timeoutSeconds = value;
        return this;
    }

    public RestoreSpecBuilder overwriteExistingClaims(@Nullable Boolean value) {
        overwriteExistingClaims = value;
        return this;
    }

    public RestoreSpecBuilder allowEmptyClaims(@Nullable Boolean value) {
        allowEmptyClaims = value;
        return this;
    }

    public RestoreSpecBuilder ttlSecondsAfterFinished(@Nullable Long value) {
        ttlSecondsAfterFinished = value;
        return this;
    }

    public RestoreSpecBuilder primaryClaim(@Nullable String value) {
        primaryClaim = value;
        return this;
    }

    // Rekindle itself uses nothing below this line. It is the rest of what release 77490fa generated.

    public @Nullable BackupRef backup() {
        return backup;
    }

    public @Nullable String restoreTime() {
        return restoreTime;
    }

    public @Nullable PrepareDataConfig prepareDataConfig() {
        return prepareDataConfig;
    }

    public @Nullable ReadyConfig readyConfig() {
        return readyConfig;
    }

    public List<Parameter> parameters() {
        return parameters;
    }

    public List<EnvVar> env() {
        return env;
    }

    public @Nullable ResourceRequirements containerResources() {
        return containerResources;
    }

    public @Nullable String serviceAccountName() {
        return serviceAccountName;
    }

    public @Nullable Integer backoffLimit() {
        return backoffLimit;
    }

    public @Nullable JsonNode resources() {
        return resources;
    }

    public @Nullable Boolean cancel() {
        return cancel;
    }

    public @Nullable Long timeoutSeconds() {
        return timeoutSeconds;
    }

    public @Nullable Boolean overwriteExistingClaims() {
        return overwriteExistingClaims;
    }

    public @Nullable Boolean allowEmptyClaims() {
        return allowEmptyClaims;
    }

    public static RestoreSpec RestoreSpec(
            BackupRef backup,
            @Nullable String restoreTime,
            @Nullable PrepareDataConfig prepareDataConfig,
            @Nullable ReadyConfig readyConfig,
            List<Parameter> parameters,
            List<EnvVar> env,
            @Nullable ResourceRequirements containerResources,
            @Nullable String serviceAccountName,
            @Nullable Integer backoffLimit,
            @Nullable JsonNode resources,
            @Nullable Boolean cancel,
            @Nullable Long timeoutSeconds,
            @Nullable Boolean overwriteExistingClaims,
            @Nullable Boolean allowEmptyClaims) {
        return builder()
                .backup(backup)
                .restoreTime(restoreTime)
                .prepareDataConfig(prepareDataConfig)
                .readyConfig(readyConfig)
                .parameters(parameters)
                .env(env)
                .containerResources(containerResources)
                .serviceAccountName(serviceAccountName)
                .backoffLimit(backoffLimit)
                .resources(resources)
                .cancel(cancel)
                .timeoutSeconds(timeoutSeconds)
                .overwriteExistingClaims(overwriteExistingClaims)
                .allowEmptyClaims(allowEmptyClaims)
                .build();
    }

    public static With from(RestoreSpec from) {
        return from;
    }

    public static Stream<Map.Entry<String, Object>> stream(RestoreSpec spec) {
        return Stream.of(
                new AbstractMap.SimpleImmutableEntry<>("backup", spec.backup()),
                new AbstractMap.SimpleImmutableEntry<>("restoreTime", spec.restoreTime()),
                new AbstractMap.SimpleImmutableEntry<>("prepareDataConfig", spec.prepareDataConfig()),
                new AbstractMap.SimpleImmutableEntry<>("readyConfig", spec.readyConfig()),
                new AbstractMap.SimpleImmutableEntry<>("parameters", spec.parameters()),
                new AbstractMap.SimpleImmutableEntry<>("env", spec.env()),
                new AbstractMap.SimpleImmutableEntry<>("containerResources", spec.containerResources()),
                new AbstractMap.SimpleImmutableEntry<>("serviceAccountName", spec.serviceAccountName()),
                new AbstractMap.SimpleImmutableEntry<>("backoffLimit", spec.backoffLimit()),
                new AbstractMap.SimpleImmutableEntry<>("resources", spec.resources()),
                new AbstractMap.SimpleImmutableEntry<>("cancel", spec.cancel()),
                new AbstractMap.SimpleImmutableEntry<>("timeoutSeconds", spec.timeoutSeconds()),
                new AbstractMap.SimpleImmutableEntry<>("overwriteExistingClaims", spec.overwriteExistingClaims()),
                new AbstractMap.SimpleImmutableEntry<>("allowEmptyClaims", spec.allowEmptyClaims()),
                new AbstractMap.SimpleImmutableEntry<>("ttlSecondsAfterFinished", spec.ttlSecondsAfterFinished()),
                new AbstractMap.SimpleImmutableEntry<>("primaryClaim", spec.primaryClaim()));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RestoreSpecBuilder builder && build().equals(builder.build());
    }

    @Override
    public int hashCode() {
        return build().hashCode();
    }

    @Override
    public String toString() {
        return "Builder of " + build();
    }

    /** Copies a spec with one field changed. */
    public interface With {
        BackupRef backup();

        @Nullable
        String restoreTime();

        @Nullable
        PrepareDataConfig prepareDataConfig();

        @Nullable
        ReadyConfig readyConfig();

        List<Parameter> parameters();

        List<EnvVar> env();

        @Nullable
        ResourceRequirements containerResources();

        @Nullable
        String serviceAccountName();

        @Nullable
        Integer backoffLimit();

        @Nullable
        JsonNode resources();

        @Nullable
        Boolean cancel();

        @Nullable
        Long timeoutSeconds();

        @Nullable
        Boolean overwriteExistingClaims();

        @Nullable
        Boolean allowEmptyClaims();

        default RestoreSpecBuilder with() {
            return builder(
                    this instanceof RestoreSpec spec
                            ? spec
                            : RestoreSpec(
                                    backup(),
                                    restoreTime(),
                                    prepareDataConfig(),
                                    readyConfig(),
                                    parameters(),
                                    env(),
                                    containerResources(),
                                    serviceAccountName(),
                                    backoffLimit(),
                                    resources(),
                                    cancel(),
                                    timeoutSeconds(),
                                    overwriteExistingClaims(),
                                    allowEmptyClaims()));
        }

        default RestoreSpec with(Consumer<RestoreSpecBuilder> change) {
            RestoreSpecBuilder builder = with();
            change.accept(builder);
            return builder.build();
        }

        default RestoreSpec withBackup(BackupRef value) {
            return with().backup(value).build();
        }

        default RestoreSpec withRestoreTime(@Nullable String value) {
            return with().restoreTime(value).build();
        }

        default RestoreSpec withPrepareDataConfig(@Nullable PrepareDataConfig value) {
            return with().prepareDataConfig(value).build();
        }

        default RestoreSpec withReadyConfig(@Nullable ReadyConfig value) {
            return with().readyConfig(value).build();
        }

        default RestoreSpec withParameters(List<Parameter> value) {
            return with().parameters(value).build();
        }

        default RestoreSpec withEnv(List<EnvVar> value) {
            return with().env(value).build();
        }

        default RestoreSpec withContainerResources(@Nullable ResourceRequirements value) {
            return with().containerResources(value).build();
        }

        default RestoreSpec withServiceAccountName(@Nullable String value) {
            return with().serviceAccountName(value).build();
        }

        default RestoreSpec withBackoffLimit(@Nullable Integer value) {
            return with().backoffLimit(value).build();
        }

        default RestoreSpec withResources(@Nullable JsonNode value) {
            return with().resources(value).build();
        }

        default RestoreSpec withCancel(@Nullable Boolean value) {
            return with().cancel(value).build();
        }

        default RestoreSpec withTimeoutSeconds(@Nullable Long value) {
            return with().timeoutSeconds(value).build();
        }

        default RestoreSpec withOverwriteExistingClaims(@Nullable Boolean value) {
            return with().overwriteExistingClaims(value).build();
        }

        default RestoreSpec withAllowEmptyClaims(@Nullable Boolean value) {
            return with().allowEmptyClaims(value).build();
        }
    }
}
