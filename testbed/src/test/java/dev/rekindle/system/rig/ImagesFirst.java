package dev.rekindle.system.rig;

import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.TestCluster;
import java.util.List;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Builds images before a class's tests ask for a lock, so that no other test waits behind a build. */
public record ImagesFirst(List<Image> images) implements BeforeAllCallback {

    @Override
    public void beforeAll(ExtensionContext context) {
        images.forEach(SharedCluster.of(context, TestCluster.Form.NODE).cluster::load);
    }
}
