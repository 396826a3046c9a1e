package dev.rekindle.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.deploy.Main;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.cluster.Checkout;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Model.CommandSpec;
import tools.jackson.databind.node.ObjectNode;

/** The flags, CRD schemas, chart values, JSON fields and reasons of the release all remain. UpgradeIT covers routes and metrics. */
class SurfaceTest {
    private final CommandSpec command = Main.commandLine().getCommandSpec();
    private final List<ObjectNode> definitions = Surface.definitions();

    private List<String> breaks() {
        return Surface.of(command, definitions, Checkout.root().resolve("deploy/chart"))
                .breaksOf(
                        Scratch.read(Release.FIRST.file("surface.txt")).lines().toList());
    }

    private ObjectNode restoreSpec() {
        return definitions.get(0).withObject("/spec/versions/0/schema/openAPIV3Schema/properties/spec");
    }

    @Test
    void nothingOfTheReleaseIsLostOrNarrowed() {
        assertThat(breaks()).isEmpty();
    }

    @Test
    void theGateCatchesARemovedFlag() {
        CommandSpec operator = command.subcommands().get("operator").getCommandSpec();
        operator.remove(operator.findOption("--standalone"));

        assertThat(breaks()).containsExactly("lost flag rekindle operator --standalone: takes 0");
    }

    @Test
    void theGateCatchesARemovedField() {
        restoreSpec().withObjectProperty("properties").remove("cancel");

        assertThat(breaks()).containsExactly("lost crd Restore/v1alpha1 .spec.cancel: boolean");
    }

    @Test
    void theGateCatchesANewDemandButLetsANewFieldIn() {
        restoreSpec().withObject("/properties/added").put("type", "string").put("pattern", "x+");
        assertThat(breaks()).isEmpty();

        restoreSpec().withArrayProperty("required").add("added");
        restoreSpec().withObject("/properties/backoffLimit").put("maximum", 5);

        assertThat(breaks())
                .containsExactly(
                        "new crd Restore/v1alpha1 .spec! needs added",
                        "new crd Restore/v1alpha1 .spec.backoffLimit! maximum 5");
    }
}
