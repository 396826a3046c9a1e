package dev.rekindle.cnpg.controller;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.cluster;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.SidecarAccess;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SidecarRbacTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            []                                                        | db-pgbackrest | false
            [{controller: true, kind: Cluster, name: db, uid: older}] | db-pgbackrest | false
            [{controller: true, kind: Cluster, name: other, uid: x}]  | db-pgbackrest | true
            [{controller: true, kind: Deployment, name: db, uid: x}]  | db-pgbackrest | true
            []                                                        | admin         | true
            """)
    void aBindingIsTakenOverUnlessItHasAnotherOwnerOrRole(String owners, String role, boolean leftAlone) {
        PostgresCluster cluster = cluster(ARCHIVES, "");
        RoleBinding existing = Json.readYaml(
                "{metadata: {ownerReferences: %s}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %s}}"
                        .formatted(owners, role),
                RoleBinding.class);

        assertThat(SidecarRbac.servesSomethingElse(cluster, existing, SidecarAccess.binding(cluster)))
                .isEqualTo(leftAlone);
    }
}
