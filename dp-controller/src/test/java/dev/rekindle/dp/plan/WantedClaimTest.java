package dev.rekindle.dp.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Labels;
import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.restore.Restore;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.TypedLocalObjectReference;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WantedClaimTest {
    private static final String OF_SHOP_DB = "app.kubernetes.io/instance: shop, apps.kubeblocks.io/component-name: db";

    private static PersistentVolumeClaim firstClaim(String spec, String snapshot) {
        Restore restore = Given.restore("nightly", "", spec);
        return WantedClaim.of(restore.getSpec()).get(0).toClaim(restore, snapshot);
    }

    @Test
    void aClaimHasNoOwnerAndCarriesTheRestoresUidWhateverTheSpecSays() {
        PersistentVolumeClaim claim = firstClaim(Given.template(4, 1, "rekindle.dev/restore-uid: other", "null"), null);

        assertThat(ObjectKey.of(claim)).isEqualTo(new ObjectKey("prod", "data-db-4"));
        assertThat(claim.getMetadata().getOwnerReferences()).isEmpty();
        assertThat(claim.getMetadata().getLabels()).isEqualTo(Map.of(Labels.RESTORE_UID, "01234567-89ab"));
    }

    @Test
    void aComponentsClaimGetsTheLabelsByWhichItsInstanceSetAdoptsIt() {
        String ofTemplate = OF_SHOP_DB + ", apps.kubeblocks.io/instance-template: big";

        assertThat(firstClaim(Given.template(4, 1, OF_SHOP_DB, "null"), null)
                        .getMetadata()
                        .getLabels())
                .containsEntry(Labels.WORKLOAD_MANAGED_BY, "InstanceSet")
                .containsEntry(Labels.WORKLOAD_INSTANCE, "shop-db")
                .containsEntry(Labels.POD_NAME, "shop-db-4");
        assertThat(firstClaim(Given.template(4, 1, ofTemplate, "null"), null)
                        .getMetadata()
                        .getLabels())
                .containsEntry(Labels.POD_NAME, "shop-db-big-4");
    }

    @Test
    void aSnapshotReplacesAnyOtherDataSource() {
        PersistentVolumeClaim claim = firstClaim(
                Given.ONE_CLAIM.replace("{resources", "{dataSourceRef: {kind: Other, name: x}, resources"), "snap-0");

        assertThat(claim.getSpec().getDataSourceRef()).isNull();
        assertThat(claim.getSpec().getDataSource())
                .isEqualTo(new TypedLocalObjectReference("snapshot.storage.k8s.io", "VolumeSnapshot", "snap-0"));
    }
}
