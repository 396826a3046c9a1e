package dev.rekindle.ops.internal;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.api.ops.internal.RequestedBackups;
import dev.rekindle.kube.control.Pass;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.ops.AccountKey;
import dev.rekindle.ops.plan.OpsReport;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Optional;

/**
 * One pass over one OpsRequest: all that an {@link Operation} works with.
 *
 * @param report the request's next status, as far as it is known before the operation runs
 * @param accountKey where the key for a Backup's encrypted passwords lies, if the administrator has named it
 */
public record RequestPass(Pass pass, OpsReport report, Optional<AccountKey> accountKey) {
    /** Once a plan has chosen Backups for the request's policies, the pass has a request that names those Backups. */
    public static RequestPass of(Pass pass, OpsRequest request, Optional<AccountKey> accountKey) {
        return new RequestPass(pass, OpsReport.on(RequestedBackups.asChosen(request), pass.now()), accountKey);
    }

    public OpsRequest request() {
        return report.request();
    }

    /** Whether this request has created the object. */
    public boolean created(HasMetadata object) {
        return Meta.hasLabel(object, Labels.OPS_UID, request().uid());
    }
}
