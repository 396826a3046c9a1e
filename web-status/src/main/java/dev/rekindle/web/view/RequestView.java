package dev.rekindle.web.view;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ops.NewClusterPlan;
import dev.rekindle.api.ops.OpsPhase;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.OpsStatus;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.ChosenBackup;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.internal.Operation;
import dev.rekindle.ops.internal.Operations;
import dev.rekindle.web.view.internal.RollbackView;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An OpsRequest in full. */
public record RequestView(
        String kind,
        String namespace,
        String name,
        String phase,
        String reason,
        String message,
        String workload,
        String progress,
        String created,
        String duration,
        String cleanUp,
        List<String> changes,
        List<String> warnings,
        List<InstanceView> instances,
        String type,
        List<String> secrets,
        List<LoadView> loads,
        List<ChosenBackup> choices,
        @Nullable RollbackView rollback) {

    /** The view of a request that names its Backups and its times. */
    public RequestView(
            String kind,
            String namespace,
            String name,
            String phase,
            String reason,
            String message,
            String workload,
            String progress,
            String created,
            String duration,
            String cleanUp,
            List<String> changes,
            List<String> warnings,
            List<InstanceView> instances,
            String type,
            List<String> secrets,
            List<LoadView> loads) {
        this(
                kind, namespace, name, phase, reason, message, workload, progress, created, duration, cleanUp, changes,
                warnings, instances, type, secrets, loads, List.of(), null);
    }

    /** The postReady Restore of one component of a new Cluster. Its phase is empty until it exists. */
    public record LoadView(String component, String restoreName, String restorePhase) {}

    /** A new instance, and the Restore that fills its claims. */
    public record InstanceView(
            String name, String status, String message, List<String> claims, String restoreName, String restorePhase) {}

    public static RequestView of(OpsRequest request, List<Restore> restores, Instant now) {
        Summary row = Summary.of(request, now);
        ScaleOutPlan plan = requireNonNullElse(request.status().plan(), new ScaleOutPlan("", List.of(), List.of()));
        Operation.Description description = Operations.describe(request);
        Map<String, Summary> own = restores.stream()
                .filter(restore -> restore.namespace().equals(row.namespace())
                        && Meta.hasLabel(restore, Labels.OPS_UID, request.uid()))
                .collect(toMap(Meta::name, restore -> Summary.of(restore, now)));
        return new RequestView(
                row.kind(),
                row.namespace(),
                row.name(),
                row.phase(),
                row.reason(),
                row.message(),
                request.getSpec().workload(),
                row.progress(),
                row.created(),
                row.duration(),
                RestoreView.cleanUp(request.status().conditions()),
                plan.parts().stream()
                        .map(part -> "%s from %d to %d replicas"
                                .formatted(part.name(), part.fromReplicas(), part.toReplicas()))
                        .toList(),
                plan.warnings(),
                plan.allInstances().stream()
                        .map(instance -> viewOf(
                                instance, request.status(), row, Optional.ofNullable(own.get(instance.restoreName()))))
                        .toList(),
                request.getSpec().type(),
                description.secrets(),
                description.loads().stream().map(load -> viewOf(load, own)).toList(),
                plan.choices(),
                RollbackView.of(request).orElse(null));
    }

    /** The request's type in plain words. */
    public String title() {
        return Operations.titleOf(type);
    }

    private static InstanceView viewOf(
            ScaleOutPlan.NewInstance instance, OpsStatus status, Summary request, Optional<Summary> restore) {
        Optional<OpsStatus.InstanceProgress> progress = status.components().values().stream()
                .flatMap(part -> part.progressDetails().stream())
                .filter(detail -> detail.objectKey().equals("Pod/" + instance.name()))
                .findFirst();
        OpsStatus.State recorded =
                progress.map(OpsStatus.InstanceProgress::status).orElse(OpsStatus.State.Pending);
        // A request that stops leaves its instances' progress as it was, though none of them will get any further.
        boolean cutShort =
                request.ended() && (recorded == OpsStatus.State.Pending || recorded == OpsStatus.State.Processing);
        String end = status.phase() == OpsPhase.Cancelled ? "Cancelled" : "Failed";
        String cause = Summary.headline(restore.filter(own -> own.phase().equals("Failed"))
                .orElse(request)
                .message());
        return new InstanceView(
                instance.name(),
                cutShort ? end : recorded.name(),
                cutShort
                        ? cause
                        : progress.map(OpsStatus.InstanceProgress::message).orElse(""),
                instance.claims().values().stream().sorted().toList(),
                instance.restoreName(),
                restore.map(Summary::phase).orElse(""));
    }

    private static LoadView viewOf(NewClusterPlan.Load load, Map<String, Summary> restores) {
        return new LoadView(
                load.component(),
                load.restoreName(),
                Optional.ofNullable(restores.get(load.restoreName()))
                        .map(Summary::phase)
                        .orElse(""));
    }
}
