package dev.rekindle.kube.control;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Kubernetes Events. They are a courtesy: one that cannot be written is logged, and stops nothing. */
public final class Events {
    private static final Logger LOG = LoggerFactory.getLogger(Events.class);

    private Events() {}

    public static void normal(Pass pass, HasMetadata about, String reason, String message) {
        send(pass, about, "Normal", reason, message);
    }

    public static void warning(Pass pass, HasMetadata about, String reason, String message) {
        send(pass, about, "Warning", reason, message);
    }

    private static void send(Pass pass, HasMetadata about, String type, String reason, String message) {
        ObjectKey key = ObjectKey.of(about);
        LOG.info("{} {}: {}: {}", about.getKind(), key, reason, Text.oneLine(message));
        Event event = about(about, type, reason, message, pass.now());
        pass.api()
                .create(Kind.EVENT, event)
                .subscribe()
                .with(
                        created -> {},
                        failure -> LOG.debug(
                                "{} {}: Event not written: {}", about.getKind(), key, Text.describe(failure)));
    }

    public static Event about(HasMetadata about, String type, String reason, String message, Instant now) {
        ObjectKey key = ObjectKey.of(about);
        return new EventBuilder()
                .withNewMetadata()
                .withGenerateName(Names.fit(key.name()) + "-")
                .withNamespace(key.namespace())
                .endMetadata()
                .withInvolvedObject(Meta.reference(about))
                .withType(type)
                .withReason(reason)
                .withMessage(Text.shorten(message, 1000))
                .withCount(1)
                .withFirstTimestamp(now.toString())
                .withLastTimestamp(now.toString())
                .withNewSource()
                .withComponent("rekindle")
                .endSource()
                .build();
    }
}
