package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.done;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.ServiceAccount;
import io.fabric8.kubernetes.api.model.ServiceAccountBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Map;

/** Creates a Job that {@link JobImages#applyTo} has shaped, after the account that it may need. */
public final class JobLaunch {
    private JobLaunch() {}

    @CheckReturnValue
    public static Uni<Verdict<Job>> ensure(Pass pass, Job job, JobImages images) {
        boolean shared =
                JobImages.ACCOUNT.equals(job.getSpec().getTemplate().getSpec().getServiceAccountName())
                        && !images.accountAnnotations().isEmpty();
        return (shared ? ensureAccount(pass, images.accountAnnotations()) : done())
                .chain(() -> Meta.controller(job).isPresent()
                        ? Children.ensure(pass, Kind.JOB, job)
                        : Children.ensure(pass, Kind.JOB, job, existing -> false, Reason.NameTaken));
    }

    private static Uni<Void> ensureAccount(Pass pass, Map<String, String> annotations) {
        ServiceAccount wanted = new ServiceAccountBuilder()
                .withNewMetadata()
                .withNamespace(pass.namespace())
                .withName(JobImages.ACCOUNT)
                .withAnnotations(annotations)
                .addToLabels(Labels.MANAGED_BY, "rekindle")
                .endMetadata()
                .build();
        return pass.api()
                .get(Kind.SERVICE_ACCOUNT, ObjectKey.of(wanted))
                .chain(found -> found.isPresent()
                        ? annotate(pass, found.get(), annotations)
                        : pass.api().create(Kind.SERVICE_ACCOUNT, wanted))
                .replaceWithVoid();
    }

    private static Uni<ServiceAccount> annotate(Pass pass, ServiceAccount account, Map<String, String> annotations) {
        boolean upToDate = account.getMetadata().getAnnotations().entrySet().containsAll(annotations.entrySet());
        return upToDate
                ? just(account)
                : pass.api()
                        .patch(Kind.SERVICE_ACCOUNT, account, Map.of("metadata", Map.of("annotations", annotations)));
    }
}
