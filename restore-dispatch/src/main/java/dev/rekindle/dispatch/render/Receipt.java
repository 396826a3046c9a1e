package dev.rekindle.dispatch.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.api.Json;
import dev.rekindle.api.bus.StepOrder;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.api.restore.PlanStep;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestoreActionBuilder;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * What a Job was given, for people to read. The receipt is an annotation of the Job until it is copied to the Restore's
 * status. No Job is ever built from a receipt.
 */
public record Receipt(RestoreAction.@Nullable TargetCluster cluster, List<String> checked, List<EnvReceipt> env) {
    private static final String ANNOTATION = "rekindle.dev/receipt";
    /** Half of what the API server allows for all the annotations of an object. */
    private static final int MAX_BYTES = 128 * 1024;

    /** The Job's annotation. If the receipt is too large, its variables are left out. */
    Map<String, String> asAnnotation() {
        String whole = Json.write(this);
        boolean fits = whole.getBytes(UTF_8).length <= MAX_BYTES;
        return Map.of(ANNOTATION, fits ? whole : Json.write(new Receipt(cluster, checked, List.of())));
    }

    /** The entry in a Restore's status for a Job that has been created. */
    public static RestoreAction actionFor(Job job, PlanStep step, StepOrder.Slot slot) {
        Receipt receipt = read(job);
        return RestoreActionBuilder.builder()
                .name(step.name())
                .index(slot.index())
                .backupName(step.backupName())
                .objectKey(RestoreAction.JOB_PREFIX + Meta.name(job))
                .jobUid(Meta.uid(job))
                .status(RestoreAction.State.Processing)
                .startTime(Meta.created(job))
                .target(slot.target())
                .cluster(receipt.cluster())
                .checked(receipt.checked())
                .env(receipt.env())
                .envOmitted(receipt.env().isEmpty() ? true : null)
                .build();
    }

    /** Reads a Job's receipt. The result is empty if the annotation is missing, or has been edited into invalid JSON. */
    public static Receipt read(Job job) {
        try {
            return Json.read(Meta.annotation(job, ANNOTATION).orElse("{}"), Receipt.class);
        } catch (JacksonException edited) {
            return new Receipt(null, List.of(), List.of());
        }
    }
}
