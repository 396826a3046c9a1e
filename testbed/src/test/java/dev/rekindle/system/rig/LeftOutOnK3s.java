package dev.rekindle.system.rig;

import dev.rekindle.testbed.cluster.ClusterProvider;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.commons.support.AnnotationSupport;

/** Applies {@link Needs}, and lists the tests that were left out when the stage ends. */
final class LeftOutOnK3s implements ExecutionCondition {

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        Optional<String> remedy = AnnotationSupport.findAnnotation(context.getElement(), Needs.class)
                .flatMap(needs -> remedyIfLeftOut(needs.value(), ClusterProvider.ofThisMachine()));
        remedy.ifPresent(text -> Summary.of(context).lines.add(nameOf(context) + ": " + text));
        return remedy.map(ConditionEvaluationResult::disabled).orElse(ConditionEvaluationResult.enabled(null));
    }

    static Optional<String> remedyIfLeftOut(Needs.Need need, ClusterProvider provider) {
        return provider == ClusterProvider.NATIVE || need.isMetOnK3s() ? Optional.empty() : Optional.of(need.remedy);
    }

    private static String nameOf(ExtensionContext context) {
        return context.getRequiredTestClass().getSimpleName()
                + context.getTestMethod().map(method -> "." + method.getName()).orElse("");
    }

    /** Maven only counts the tests that did not run, so their names and remedies are printed here. */
    private static final class Summary implements AutoCloseable {
        private final Set<String> lines = new ConcurrentSkipListSet<>();

        static Summary of(ExtensionContext context) {
            return context.getRoot()
                    .getStore(ExtensionContext.Namespace.GLOBAL)
                    .getOrComputeIfAbsent(Summary.class, type -> new Summary(), Summary.class);
        }

        @Override
        public void close() {
            System.err.println("These tests were left out on k3s:\n  " + String.join("\n  ", lines));
        }
    }
}
