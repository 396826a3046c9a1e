package dev.rekindle.system.rig;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.testbed.cluster.ClusterProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LeftOutOnK3sTest {

    @ParameterizedTest
    @EnumSource
    void theNativeProviderLeavesNothingOut(Needs.Need need) {
        assertThat(LeftOutOnK3s.remedyIfLeftOut(need, ClusterProvider.NATIVE)).isEmpty();
    }

    @Test
    void k3sLeavesOutWhatItCannotRunAndSaysWhatWouldRunIt() {
        assertThat(LeftOutOnK3s.remedyIfLeftOut(Needs.Need.NATIVE_CLUSTER, ClusterProvider.K3S))
                .hasValueSatisfying(remedy -> assertThat(remedy).contains("REKINDLE_CLUSTER=native"));
    }
}
