package dev.rekindle.web.view.internal;

import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.ScaleOutPlan;
import dev.rekindle.api.restore.Restore;
import dev.rekindle.api.restore.RestoreAction;
import dev.rekindle.api.restore.RestorePlan;
import dev.rekindle.api.restore.RestoreSpec;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.OwnerReference;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What the dashboard's search looks in, and how. */
public final class SearchWords {

    private SearchWords() {}

    /** Matches a lower-case text that holds every word of the search, in any order. */
    public static Predicate<String> allOf(String search) {
        List<String> words = List.of(search.strip().toLowerCase(Locale.ROOT).split("\\s+", -1));
        return text -> words.stream().allMatch(text::contains);
    }

    /** The names by which a Restore or a request is found, beside those in its row. */
    public static Stream<String> of(HasMetadata object) {
        if (object instanceof Restore restore) {
            return Stream.of(
                            asked(restore),
                            planned(restore),
                            restore.status().allActions().stream()
                                    .flatMap(action -> Stream.ofNullable(action.target()))
                                    .map(RestoreAction.TargetPod::name))
                    .flatMap(words -> words);
        }
        return object instanceof OpsRequest request ? ofRequest(request) : Stream.of();
    }

    private static Stream<String> asked(Restore restore) {
        RestoreSpec.BackupRef source = restore.getSpec().backup();
        Stream<String> claims = Stream.ofNullable(restore.getSpec().prepareDataConfig())
                .flatMap(config -> Stream.concat(
                        config.volumeClaims().stream(),
                        Stream.ofNullable(config.volumeClaimsTemplate())
                                .flatMap(template -> template.templates().stream())))
                .flatMap(claim -> Stream.ofNullable(claim.metadata().name()));
        return Stream.of(
                        claims,
                        Stream.ofNullable(source.sourceTargetName()),
                        Stream.ofNullable(source.policyName()),
                        Meta.controller(restore).map(OwnerReference::getName).stream())
                .flatMap(words -> words);
    }

    private static Stream<String> planned(Restore restore) {
        return Stream.ofNullable(restore.status().plan())
                .flatMap(plan -> Stream.concat(
                        plan.backups().stream().map(RestorePlan.PinnedBackup::name),
                        plan.claims().stream()
                                .flatMap(claim ->
                                        Stream.concat(Stream.of(claim.name()), Stream.ofNullable(claim.sourcePod())))));
    }

    private static Stream<String> ofRequest(OpsRequest request) {
        Stream<String> planned = Stream.ofNullable(request.status().plan())
                .flatMap(plan -> Stream.of(
                                plan.allInstances().stream().map(ScaleOutPlan.NewInstance::name),
                                plan.allClaims().stream(),
                                plan.choices().stream().flatMap(choice -> Stream.ofNullable(choice.policyName())))
                        .flatMap(words -> words));
        return Stream.concat(Stream.of(request.getSpec().workload()), planned);
    }
}
