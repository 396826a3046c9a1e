package dev.rekindle.kube.control;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Names;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectReference;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs news about an object and sends it as a Kubernetes Event. An Event that cannot be written stops nothing. */
public final class Events {
    private static final Logger LOG = LoggerFactory.getLogger(Events.class);

    private Events() {}

    public static void normal(Pass pass, HasMetadata about, String reason, String message) {
        send(pass, about, "Normal", reason, message);
    }

    public static void warning(Pass pass, HasMetadata about, String reason, String message) {
        send(pass, about, "Warning", reason, message);
    }

    /** Logs a step that every healthy request takes. It gets no Event, since each Event costs the API server a write. */
    public static void routine(Pass pass, HasMetadata about, String reason, String message) {
        pass.kube()
                .events()
                .passLog()
                .tag(LOG.atInfo(), pass.waiter())
                .log("{} {}: {}: {}", about.getKind(), ObjectKey.of(about), reason, Text.oneLine(message));
    }

    private static void send(Pass pass, HasMetadata about, String type, String reason, String message) {
        routine(pass, about, reason, message);
        pass.kube().events().add(new Notice(Meta.reference(about), type, reason, message, pass.now()));
    }

    /** The content of an Event that waits to be sent. Thousands may wait, and an Event object is many times larger. */
    public record Notice(ObjectReference about, String type, String reason, String message, Instant time) {
        boolean warns() {
            return type.equals("Warning");
        }

        public Event toEvent() {
            return new EventBuilder()
                    .withNewMetadata()
                    .withGenerateName(Names.fit(about.getName()) + "-")
                    .withNamespace(requireNonNullElse(about.getNamespace(), ""))
                    .endMetadata()
                    .withInvolvedObject(about)
                    .withType(type)
                    .withReason(reason)
                    .withMessage(Text.shorten(message, 1000))
                    .withCount(1)
                    .withFirstTimestamp(time.toString())
                    .withLastTimestamp(time.toString())
                    .withNewSource()
                    .withComponent("rekindle")
                    .endSource()
                    .build();
        }
    }
}
