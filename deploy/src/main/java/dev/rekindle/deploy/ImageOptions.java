package dev.rekindle.deploy;

import dev.rekindle.deploy.input.JobTemplateFile;
import dev.rekindle.kube.model.JobImages;
import dev.rekindle.kube.model.internal.AdminTemplate;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The options that set the images, pull Secrets, service account and Pod template of every Job. */
@SuppressWarnings("FieldCanBeFinal") // picocli sets the fields.
public final class ImageOptions {
    public static final String DATASAFED = "docker.io/apecloud/datasafed:0.2.3";

    @Option(
            names = "--datasafed-image",
            paramLabel = "IMAGE",
            description = "The image from which Jobs get datasafed. Empty for none.")
    private String datasafedImage = DATASAFED;

    @Option(
            names = "--exec-image",
            paramLabel = "IMAGE",
            description = "The image with the kubectl that runs exec steps.")
    private String execImage = "registry.k8s.io/kubectl:v1.34.3";

    @Option(
            names = "--job-registry",
            paramLabel = "FROM=TO",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "Replaces the start of Jobs' image names, as in docker.io=mirror.example.com/hub.")
    private Map<String, String> registries = new HashMap<>();

    @Option(
            names = "--job-pull-secret",
            paramLabel = "NAME",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "A pull Secret for Jobs. It must exist in each Job's namespace.")
    private List<String> pullSecrets = new ArrayList<>();

    @Option(
            names = "--job-account-annotation",
            paramLabel = "KEY=VALUE",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description =
                    "For a cloud identity: Jobs that name no service account run as rekindle-jobs, which gets this annotation.")
    private Map<String, String> accountAnnotations = new HashMap<>();

    @Option(
            names = "--job-template",
            paramLabel = "FILE",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "A partial Pod template for every Job. Its container named * stands for all containers.")
    private @Nullable Path podTemplate;

    JobImages images() {
        return new JobImages(
                datasafedImage,
                execImage,
                Map.copyOf(registries),
                List.copyOf(pullSecrets),
                Map.copyOf(accountAnnotations),
                podTemplate == null ? AdminTemplate.NONE : JobTemplateFile.read(podTemplate));
    }
}
