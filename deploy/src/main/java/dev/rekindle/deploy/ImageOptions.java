package dev.rekindle.deploy;

import dev.rekindle.dispatch.render.JobImages;
import picocli.CommandLine.Option;

/** The options that name the images which Rekindle adds to Jobs. */
@SuppressWarnings("FieldCanBeFinal") // picocli sets the fields.
final class ImageOptions {
    @Option(names = "--datasafed-image", paramLabel = "IMAGE", description = "Gives Jobs datasafed. Empty for none.")
    private String datasafedImage = "docker.io/apecloud/datasafed:0.2.3";

    @Option(names = "--exec-image", paramLabel = "IMAGE", description = "Holds the kubectl that runs exec steps.")
    private String execImage = "registry.k8s.io/kubectl:v1.34.3";

    JobImages images() {
        return new JobImages(datasafedImage, execImage);
    }
}
