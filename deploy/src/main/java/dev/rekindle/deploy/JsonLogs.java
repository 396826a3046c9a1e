package dev.rekindle.deploy;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.OutputStreamAppender;
import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Formats log lines as JSON. If a line's first two arguments are a kind and an {@link ObjectKey}, the kind,
 * namespace and name become fields of their own.
 */
final class JsonLogs extends LayoutBase<ILoggingEvent> {

    static void enable() {
        LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
        ((OutputStreamAppender<ILoggingEvent>)
                        context.getLogger(Logger.ROOT_LOGGER_NAME).getAppender("stderr"))
                .setLayout(new JsonLogs());
    }

    @Override
    public String doLayout(ILoggingEvent event) {
        ObjectNode line = Json.MAPPER
                .createObjectNode()
                .put("time", event.getInstant().toString())
                .put("level", event.getLevel().toString())
                .put("message", event.getFormattedMessage());
        Object[] arguments = event.getArgumentArray();
        if (arguments != null && arguments.length > 1 && arguments[1] instanceof ObjectKey key) {
            line.put("kind", String.valueOf(arguments[0]))
                    .put("namespace", key.namespace())
                    .put("name", key.name());
        }
        Optional.ofNullable(event.getKeyValuePairs())
                .ifPresent(pairs -> pairs.forEach(pair -> line.putPOJO(pair.key, pair.value)));
        if (event.getThrowableProxy() != null) {
            line.put("error", ThrowableProxyUtil.asString(event.getThrowableProxy()));
        }
        return Json.write(line) + "\n";
    }
}
