package dev.rekindle.system.rig;

import dev.rekindle.testbed.cluster.Programs;
import dev.rekindle.testbed.cluster.Promtool;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks a test that needs more than a cluster and Helm. On k3s, the test is left out if the machine lacks what it needs,
 * and the run says so. On the native provider, the test always runs.
 */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@ExtendWith(LeftOutOnK3s.class)
public @interface Needs {
    Need value();

    enum Need {
        KUBECTL(() -> Programs.canProvide("kubectl"), "Install kubectl, or micromamba."),
        GRPCURL(() -> Programs.canProvide("grpcurl"), "Install grpcurl, or micromamba."),
        SHELLCHECK(() -> Programs.canProvide("shellcheck"), "Install shellcheck, or micromamba."),
        PROMTOOL(() -> Promtool.ofThisMachine().isPresent(), "Install promtool, which comes with Prometheus."),
        /** The images of deploy/Dockerfile. */
        SHIPPED_IMAGES(
                () -> Programs.isOnPath("docker"), "Install the docker command, which builds Rekindle's images."),
        /** The plugin's image, and calls to the plugin from this machine. */
        PLUGIN(
                () -> SHIPPED_IMAGES.isMetOnK3s() && GRPCURL.isMetOnK3s(),
                "Install the docker command, and grpcurl or micromamba."),
        NATIVE_CLUSTER(() -> false, "It needs the native provider: root on Debian, with REKINDLE_CLUSTER=native.");

        private final BooleanSupplier metOnK3s;
        final String remedy;

        Need(BooleanSupplier metOnK3s, String remedy) {
            this.metOnK3s = metOnK3s;
            this.remedy = remedy;
        }

        boolean isMetOnK3s() {
            return metOnK3s.getAsBoolean();
        }
    }
}
