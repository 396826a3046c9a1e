package dev.rekindle.dp.plan;

import static dev.rekindle.dp.plan.Given.assertRefused;
import static dev.rekindle.dp.plan.Given.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.peer.ReferenceGrant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ConsentTest {
    private static final ObjectKey NIGHTLY = new ObjectKey("prod", "nightly");
    private static final List<ReferenceGrant> EVERY_BACKUP_TO_DEV = List.of(Json.readYaml(
            "{from: [{group: rekindle.dev, kind: Restore, namespace: dev}], to: [{group: dataprotection.kubeblocks.io, kind: Backup}]}",
            ReferenceGrant.class));

    private final Backup backup = new Given().full("");

    @Test
    void aNamespaceNeedsNoConsentForItsOwnBackup() {
        assertThat(value(Consent.toUse(NIGHTLY, Optional.of(backup), List.of(), "prod")))
                .isSameAs(backup);
    }

    @Test
    void aGrantWithoutANameCoversEveryBackupButOnlyForItsNamespace() {
        assertThat(value(Consent.toUse(NIGHTLY, Optional.of(backup), EVERY_BACKUP_TO_DEV, "dev")))
                .isSameAs(backup);
        assertRefused(
                Consent.toUse(NIGHTLY, Optional.of(backup), EVERY_BACKUP_TO_DEV, "qa"),
                Reason.ConsentMissing,
                "Namespace qa has no consent",
                "ReferenceGrant in prod");
    }

    @Test
    void onlyANamespaceWithConsentLearnsThatTheBackupIsMissing() {
        assertRefused(
                Consent.toUse(NIGHTLY, Optional.empty(), List.of(), "prod"),
                Reason.BackupNotFound,
                "kubectl get backups -n prod");
        assertRefused(
                Consent.toUse(NIGHTLY, Optional.empty(), EVERY_BACKUP_TO_DEV, "dev"),
                Reason.BackupNotFound,
                "prod/nightly does not exist");
        assertRefused(
                Consent.toUse(NIGHTLY, Optional.empty(), EVERY_BACKUP_TO_DEV, "qa"),
                Reason.ConsentMissing,
                "no consent");
    }

    @Test
    void theAnnotationHasNoWildcard() {
        backup.getMetadata().getAnnotations().put(Labels.ALLOW_RESTORE_TO, "*");

        assertRefused(
                Consent.toUse(NIGHTLY, Optional.of(backup), List.of(), "dev"), Reason.ConsentMissing, "no consent");
    }
}
