package dev.rekindle.web.internal;

import static java.util.stream.Collectors.toSet;

import dev.rekindle.dp.protection.internal.DrillSurvey;
import dev.rekindle.dp.protection.internal.PolicySurvey;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.watch.Watches;
import dev.rekindle.web.view.internal.ProtectionSurvey;
import java.util.Set;
import java.util.stream.Stream;

/** Fills a survey of protection from the operator's caches. */
public final class CachedSurvey {

    private CachedSurvey() {}

    public static ProtectionSurvey of(Watches watches) {
        PolicySurvey policies = new PolicySurvey(
                watches.cache(Kind.BACKUP).all(),
                watches.cache(Kind.BACKUP_POLICY).all(),
                watches.cache(Kind.BACKUP_SCHEDULE).all(),
                watches.cache(Kind.ACTION_SET).all(),
                watches.cache(Kind.BACKUP_REPO).all());
        Set<Kind<?>> unlisted = Stream.concat(
                        ProtectionSurvey.OF_POLICIES.stream(), ProtectionSurvey.OF_CLUSTERS.stream())
                .filter(kind -> watches.cache(kind).blind())
                .collect(toSet());
        return new ProtectionSurvey(
                policies,
                watches.cache(Kind.POSTGRES_CLUSTER).all(),
                watches.cache(Kind.ARCHIVE).all(),
                watches.cache(Kind.STANZA_EVENT).all(),
                watches.cache(Kind.POSTGRES_SCHEDULE).all(),
                new DrillSurvey(watches.cache(Kind.DRILL).all()),
                unlisted);
    }
}
