package dev.rekindle.deploy.input;

import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.internal.AdminTemplate;
import dev.rekindle.kube.model.internal.AdminTemplates;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Reads the file of {@code --job-template}. */
public final class JobTemplateFile {
    private static final int MAX_BYTES = 256 << 10;

    private JobTemplateFile() {}

    /** An empty file is an empty template. Any fault is an {@link InputException} that names it. */
    public static AdminTemplate read(Path path) {
        String file = "--job-template " + path;
        byte[] bytes = Manifests.readBytes(path.toString(), InputStream.nullInputStream(), MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
            throw new InputException(
                    "%s is larger than %d KiB. Give only a Pod template.".formatted(file, MAX_BYTES >> 10));
        }
        List<JsonNode> documents = DocumentParser.parse(file, bytes).stream()
                .filter(document -> !document.isNull() && !document.isMissingNode())
                .toList();
        if (documents.size() > 1) {
            throw new InputException("%s holds %d documents. Give one Pod template.".formatted(file, documents.size()));
        }
        Verdict<AdminTemplate> template =
                documents.isEmpty() ? Verdict.go(AdminTemplate.NONE) : AdminTemplates.read(documents.get(0));
        if (template instanceof Verdict.Go<AdminTemplate> valid) {
            return valid.value();
        }
        throw new InputException(file + ": " + template.obstacle().orElseThrow().message());
    }
}
